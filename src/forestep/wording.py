"""How values are put into words for people, in the terminal and in the report."""

from forestep.document import Action


def clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"


def length_of_time(low: float, high: float) -> str:
    units = (("days", 86_400, 2), ("h", 3600, 2), ("min", 60, 1))
    name, size = next(((name, size) for name, size, least in units if low >= size * least), ("s", 1))
    return "–".join(f"{round(value / size, 2):g}" for value in dict.fromkeys((low, high))) + f" {name}"


def action_label(action: Action) -> str:
    return f"do not {action.verb}" if action.negated else action.verb


def action_notes(action: Action) -> list[str]:
    """When to do it, for how long, and how hot."""
    notes = [
        "meanwhile" if action.meanwhile else None,
        action.condition,
        length_of_time(*action.duration) if action.duration else None,
        action.temperature.text if action.temperature else None,
        action.until,
    ]
    return [note for note in notes if note]


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
