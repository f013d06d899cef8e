"""A server for the tests of cook mode. It runs in this process, so that a restart need not load the models again."""

import socket
import threading

import uvicorn
from servers import until

from forestep.live.events import Event
from forestep.request import NOT_IN_GRAPH, Request
from forestep.server.app import create_app

_TEXT_ONLY = Request(skip=NOT_IN_GRAPH)
STEAK = """Steak and sauce

Ingredients
- 2 steaks
- 1 cup cream
- salt

Steps
1. Simmer 1 cup cream in a pan for 10 minutes.
2. Fry the steaks in a skillet for five minutes on each side.
3. Pour the cream over the steaks, and add salt.
"""


class Kitchen:
    def __init__(self, folder, token=None):
        self.folder, self.token, self.port = folder, token, 0
        self.start()

    def start(self):
        listener = socket.create_server(("127.0.0.1", self.port))
        self.port, app = listener.getsockname()[1], create_app(self.folder, _TEXT_ONLY, self.token)
        self.address, self.services = f"http://127.0.0.1:{self.port}", app.state.services
        self._server = uvicorn.Server(uvicorn.Config(app, log_level="error", ws="none", timeout_graceful_shutdown=1))
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()
        until(lambda: self._server.started)

    def stop(self):
        self._server.should_exit = True
        self._thread.join()


def scripted_camera(monkeypatch):
    """Puts a follower that sees whatever step the test says in place of the real one."""

    class Scripted:
        step, made, frames = 1, 0, 0

        def __init__(self, *_, **__):
            Scripted.made += 1
            self._said = None

        def see(self, _, time):
            Scripted.frames += 1
            events = [Event(event="step", time=time, step=self.step, text=f"Sees {self.step}.")] * (
                self.step != self._said
            )
            if events and self._said is None and self.step > 1:  # as the real one does when it comes in late
                events.append(Event(event="skipped", time=time, step=1, text="The first."))
            self._said = self.step
            return events

    monkeypatch.setattr("forestep.live.follower.Follower", Scripted)
    return Scripted
