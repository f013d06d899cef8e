"""How values are put into words for people, in the terminal and in the report."""

from forestep.document import Action, Document, Forecast, Problem, State, Step, Thing


def clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"


def length_of_time(low: float, high: float) -> str:
    units = (("days", 86_400, 2), ("h", 3600, 2), ("min", 60, 1))
    name, size = next(((name, size) for name, size, least in units if low >= size * least), ("s", 1))
    return "–".join(f"{round(value / size, 2):g}" for value in dict.fromkeys((low, high))) + f" {name}"


def rough_time(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(int(seconds / 60 + 0.5), 60)
    return " ".join(f"{count} {unit}" for count, unit in ((hours, "h"), (minutes, "min")) if count)


def times(total: float, hands_on: float) -> str:
    return f"About {rough_time(total)} in all, {rough_time(hands_on)} of it hands-on"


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


def step_note(step: Step) -> str | None:
    if step.guessed and step.evidence:
        return "the verb is a guess: the screen only names the things"
    return "guessed from the pictures" if step.guessed else "not shown in the video" if step.shown is False else None


def needs(document: Document, forecast: Forecast) -> list[str]:
    """For each thing in the forecast's first step that is known from before: what it is, and where it was last seen."""
    made = {a.id: f"{a.verb}, step {n}" for n, step in enumerate(document.steps, 1) for a in step.actions or []}
    things = {t.action: t for s in document.steps[-1:] for t in (s.state_after.things if s.state_after else [])}
    lines = []
    for entity in (entity for step in forecast.steps[:1] for entity in step.entities):
        facts = [f"from {made[origin]}" for origin in entity.origins if origin in made]
        if entity.origin in things and len(parts := things[entity.origin].made_of) > 1:
            facts.append(f"made of {', '.join(parts)}")
        if entity.grounding and entity.grounding.visible and entity.grounding.time is not None:
            facts.append(f"last seen at {clock(entity.grounding.time)}")
        if facts:
            lines.append(f"{entity.text or '(it)'}: {'; '.join(facts)}")
    return list(dict.fromkeys(lines))


def problem_in_words(problem: Problem) -> str:
    return problem.message if problem.step is None else f"Step {problem.step + 1}: {problem.message}"


def forecast_warning(forecast: Forecast) -> str | None:
    return "Do not follow this as it stands: it fails the checks." if forecast.problems else None


def is_off_topic(forecast: Forecast) -> bool:
    return any(problem.kind == "not_cooking" for problem in forecast.problems or [])


def thing_in_words(thing: Thing) -> str:
    parts = f" ({', '.join(thing.made_of)})" if thing.made_of and thing.name != " and ".join(thing.made_of) else ""
    return thing.name + parts + (f" · {thing.vessel}" if thing.vessel else "")


def unused(state: State, document: Document) -> str:
    lines = document.ingredients or []
    return "; ".join(lines[at] for at in state.unused if at < len(lines))


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
