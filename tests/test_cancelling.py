"""A watcher stops the work by raising, so it must hear from every long loop. These count work, and not seconds."""

import threading
from concurrent.futures import CancelledError

import pytest

import forestep
from forestep.progress import Workers, aside, pulse, pulsing
from forestep.stages.forecast.model import LanguageModel
from forestep.stages.parse.tagger import Tagger
from forestep.stages.resolve.linker import Linker

STEPS = [f"Chop {count} onions and put them in the pan." for count in range(2, 302)]


class Cancelled(BaseException):
    pass


def calls_after_a_cancel(monkeypatch, owner, method, source, **options):
    """Cancels during the method's first call."""
    calls, real = [], getattr(owner, method)
    monkeypatch.setattr(owner, method, lambda *given: calls.append(None) or real(*given))

    def watch(task, done, total):
        if calls:
            raise Cancelled

    with pytest.raises(Cancelled):
        forestep.analyze(source, progress=watch, **options)
    return len(calls) - 1


def test_the_parser_stops_after_its_batch(monkeypatch):
    assert calls_after_a_cancel(monkeypatch, Tagger, "read", STEPS) == 0


def test_the_resolver_stops_after_its_entity(monkeypatch):
    assert calls_after_a_cancel(monkeypatch, Linker, "forward", STEPS[:20]) == 0


def test_a_plan_stops_after_its_step(monkeypatch):
    assert calls_after_a_cancel(monkeypatch, LanguageModel, "read", STEPS[:1], ahead=9) <= 1


def test_a_worker_stops_at_its_next_pulse_once_nobody_waits():
    begun, left = threading.Event(), threading.Event()
    with Workers(1) as workers:
        answer, queued = workers.submit(lambda: (begun.set(), left.wait(60), pulse())), workers.submit(lambda: 7)
        begun.wait(60)
    left.set()
    assert (type(answer.exception(60)), queued.cancelled()) == (CancelledError, True)


def test_a_native_call_is_not_waited_for():
    def cancel(task, done, total):
        raise Cancelled

    release = threading.Event()
    with pytest.raises(Cancelled), pulsing(cancel):
        aside(lambda: release.wait(60))
    release.set()
    assert aside(lambda: 7) == 7
