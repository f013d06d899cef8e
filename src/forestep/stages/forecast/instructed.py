"""An instruction model as the forecaster, for any trade. A plan that fails the checks is sent back with the reasons."""

import re

from forestep.backbones.language_model import Chat
from forestep.document import Document, Forecast, Problem, Step
from forestep.errors import ModelError
from forestep.horizon import MAX_AHEAD, Horizon
from forestep.stages.forecast.doneness import add_reminders
from forestep.stages.forecast.judge import Judge
from forestep.vision.encoded import EncodedPictures

VERSION = 2
ATTEMPTS = 3
REMEMBERED_STEPS, LONGEST_LINE = 40, 400
TOKENS_A_STEP, MOST_TOKENS = 60, 900
SYSTEM = """You continue how-to instructions. You are given a task, what is at hand, and the steps already done.
Reply with a numbered list of the steps that come next, one short imperative sentence a line, and nothing else.
Use only what is at hand. Never repeat a step that is done. If nothing is left to do, reply with the one word DONE."""
_ITEM = re.compile(r"^[\s*#]*(?:(?:step\s*)?\d+[.):]|[-•*])[\s*]+(\S.*)", re.IGNORECASE | re.MULTILINE)
_QUOTED = re.compile(r'^["“]([^"“”]+)["”]$')


class InstructedForecaster:
    vision = None
    only_cooking = False

    def __init__(self, chat: Chat) -> None:
        self._chat, self.name = chat, f"{chat.name}.forecast-{VERSION}"

    def looks_at(self, step: Step) -> bool:
        return False

    def forecast(self, document: Document, encoded: EncodedPictures | None, horizon: Horizon) -> Forecast:
        return self._ask(document, horizon, "")

    def search(self, document: Document, encoded: EncodedPictures | None, horizon: Horizon, judge: Judge) -> Forecast:
        tried: list[tuple[Forecast, list[Problem]]] = []
        objection = ""
        for _ in range(ATTEMPTS):
            forecast = self._ask(document, horizon, objection)
            planned = [step.text or "" for step in forecast.steps]
            tried.append((forecast, judge.faults(planned, is_whole=horizon.until_done)))
            # No other plan would mend a list that breaks its own title.
            if not (faults := [own for own in tried[-1][1] if own.kind != "diet" or own.step is not None]):
                break
            reasons = " ".join(fault.message for fault in faults)
            objection = f"\n\nThis answer was refused:\n{_listed(planned) or 'DONE'}\n{reasons} Write a better one."
        best = min(tried, key=lambda own: (sum(p.kind in ("raw", "diet") for p in own[1]), len(own[1])))[0]
        if horizon.until_done:
            add_reminders(best.steps, judge)
        return best

    def _ask(self, document: Document, horizon: Horizon, objection: str) -> Forecast:
        most = MAX_AHEAD if horizon.until_done else horizon.ahead
        wanted = "all the remaining steps" if horizon.until_done else f"at most the next {most} of the steps"
        done = [step.text or "(a step that was not described)" for step in document.steps[-REMEMBERED_STEPS:]]
        parts = {
            "Task": (document.title or "")[:LONGEST_LINE],
            "At hand": "; ".join(line[:LONGEST_LINE] for line in (document.ingredients or [])[:100]),
            "Done": "\n" + _listed(done) if done else "nothing yet",
        }
        question = "".join(f"{name}: {text}\n" for name, text in parts.items() if text) + f"\nWrite {wanted}."
        reply = self._chat.reply(SYSTEM, question + objection, min(MOST_TOKENS, TOKENS_A_STEP * most))
        if re.fullmatch(r"\W*(?:\d\W*)?done\W*", reply, re.IGNORECASE):
            return Forecast(steps=[] if horizon.until_done else [Step(text="All done.")], alternatives=[], finished=1)
        lines = [_plain(line) for line in _ITEM.findall(reply) or reply.splitlines()]
        texts = [line[:LONGEST_LINE] for line in dict.fromkeys(lines) if line not in done and re.search(r"\w", line)]
        texts = [text for text in texts if text.strip(".").upper() != "DONE" and not text.endswith(":")]
        if not texts:
            raise ModelError(f"{self._chat.name}: its reply holds no new step")
        return Forecast(steps=[Step(text=text) for text in texts[:most]], alternatives=[])


def _plain(line: str) -> str:
    """A model may dress a step in bold or in quotes, and put its last word on the same line."""
    return _QUOTED.sub(r"\1", re.sub(r" DONE\W*$", "", " ".join(line.replace("**", "").split())))


def _listed(texts: list[str]) -> str:
    return "\n".join(f"{number}. {text[:LONGEST_LINE]}" for number, text in enumerate(texts, 1))
