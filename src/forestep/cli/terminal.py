"""A document as a person reads it in a terminal."""

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from forestep.cli.console import printable
from forestep.document import Document, Entity, Forecast, Step
from forestep.text.measures import names_a_thing
from forestep.wording import action_label, action_notes, clock, forecast_warning, needs, problem_in_words, step_note


def show(document: Document, *, graph: bool, forecast: bool) -> None:
    console = Console(highlight=False)

    def line(indent: int, *parts: tuple[str, str]) -> None:
        text = Text.assemble(*((printable(words), style) for words, style in parts))
        if console.is_terminal:
            console.print(Padding(text, (0, 0, 0, indent), expand=False))
        else:
            console.print(" " * indent + text.plain, markup=False, emoji=False, soft_wrap=True)

    if name := document.title or document.id:
        line(0, (str(name), "bold"))
    places = {a.id: f"{a.verb} ({n})" for n, step in enumerate(document.steps, 1) for a in step.actions or []}
    for number, step in enumerate(document.steps if graph else [], 1):
        time = "" if step.start is None else f"  {clock(step.start)}"
        mark = f"  ({note})" if (note := step_note(step)) else ""
        line(0, (f"{number:>3}. ", "dim"), (step.text or "(no words)", ""), (time, "dim"), (mark, "yellow"))
        for action in step.actions or []:
            things = [_entity(e, places) for e in action.entities or [] if names_a_thing(e) or e.origins]
            listed = [part for thing in things for part in ((", ", ""), *thing)][1:]
            notes = "".join(f" · {note}" for note in action_notes(action))
            line(7, (action_label(action) + " ", "bold"), *listed, (notes, "yellow"))
    for problem in (document.problems or []) if graph else []:
        line(0, ("Check: ", "bold yellow"), (problem_in_words(problem), ""))
    if forecast and document.forecast:
        if warning := forecast_warning(document.forecast):
            line(0, (warning, "bold red"))
        for problem in document.forecast.problems or []:
            line(2, (problem_in_words(problem), "red"))
        first, *rest = _forecast(document.forecast)
        line(0, *first)
        for need in needs(document, document.forecast):
            line(6, (need, "cyan"))
        for parts in rest:
            line(0, *parts)
    elif not document.steps and document.video:
        line(0, ("No steps were found in this video.", "yellow"))


def show_problems(document: Document, where: str) -> None:
    """One a line, each with its file, as a linter prints them."""
    if document.problems is None:
        lines = ["Not checked: it is too long, has steps without words, or has a `problems` field of its own."]
    else:
        lines = [problem_in_words(problem) for problem in document.problems] or ["No problems found."]
    for text in lines:
        print(printable(f"{where}: {text}"))


def _entity(entity: Entity, places: dict[int, str]) -> list[tuple[str, str]]:
    parts = [(entity.text or "(it)", "")]
    if entity.origins:
        parts.append((" ← " + " + ".join(places[origin] for origin in entity.origins), "cyan"))
    if entity.grounding:
        parts.append((" [seen]", "green") if entity.grounding.visible else (" [not seen]", "dim"))
    return parts


def _forecast(forecast: Forecast) -> list[list[tuple[str, str]]]:
    def note(step: Step) -> tuple[str, str]:
        if step.from_recipe:
            return f"  (from the recipe, step {step.from_recipe})", "dim"
        return "" if step.score is None else f"  ({step.score:.0%})", "dim"

    lines = [
        [("Then: " if k else "Next: ", "bold green"), (step.text or "", "bold"), note(step)]
        for k, step in enumerate(forecast.steps)
    ]
    lines[1:1] = [[("  or: ", "dim"), (step.text or "", ""), note(step)] for step in forecast.alternatives]
    if not forecast.steps:
        lines.append([("No step was found." if forecast.problems else "Nothing is left to do.", "bold green")])
    if forecast.finished is not None and 0.005 <= forecast.finished < 1:
        lines.append([(f"Chance that it is already finished: {forecast.finished:.0%}", "dim")])
    return lines
