"""Jobs on disk: a row in SQLite for each, and a folder with its files and its document.

A row is written before the work that it asks for, and after the work that it reports. So a kill at any moment leaves
at worst a job that is done twice.
"""

import json
import re
import secrets
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel

from forestep.document import Document
from forestep.errors import ForestepError, OutputError, one_line
from forestep.readers.documents import read_document

MAX_WAITING = 100
# A job that was running each time that the server died is itself the cause.
_TRIES = 3
_LAYOUT = 1
_TABLE = """CREATE TABLE IF NOT EXISTS jobs (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, state TEXT NOT NULL, created REAL NOT NULL, queued REAL NOT NULL,
    revision INTEGER NOT NULL DEFAULT 0, tries INTEGER NOT NULL DEFAULT 0, error TEXT, warnings TEXT NOT NULL)"""


class NoSuchJob(ForestepError):
    pass


class Busy(ForestepError):
    pass


class Activity(BaseModel):
    name: str
    done: int
    total: int


class Job(BaseModel):
    id: str
    name: str
    state: Literal["queued", "running", "done", "failed", "cancelled"]
    created: float
    revision: int
    """Rises whenever the document changes."""
    error: str | None = None
    warnings: list[str] = []
    stages: list[Activity] = []
    """While it runs: the stages so far, with the one in hand last."""


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder, self._lock, self.has_work = folder.resolve(), threading.RLock(), threading.Event()
        self._stages: dict[str, dict[str, Activity]] = {}
        try:
            (folder / "jobs").mkdir(parents=True, exist_ok=True)
            self._owner = FileLock(folder / "server.lock", timeout=0, thread_local=False)
            self._owner.acquire()
            self._database = sqlite3.connect(folder / "jobs.sqlite", isolation_level=None, check_same_thread=False)
            self._database.row_factory = sqlite3.Row
            if self._sql("PRAGMA user_version")[0][0] > _LAYOUT:
                raise OutputError(f"{folder}: a newer Forestep has used this folder; upgrade this one")
            self._sql(_TABLE)
            self._sql(f"PRAGMA user_version = {_LAYOUT}")
        except Timeout:
            raise OutputError(
                f"{folder}: another server is using this folder; stop it, or give another --data"
            ) from None
        except (OSError, sqlite3.Error) as error:
            raise OutputError(f"{folder}: cannot be used for the server's data: {one_line(error)}") from error
        shutil.rmtree(self.folder / ".arriving", ignore_errors=True)
        cause = f"the server stopped during this job {_TRIES} times"
        self._sql("UPDATE jobs SET state = 'failed', error = ? WHERE state = 'running' AND tries >= ?", cause, _TRIES)
        self._sql("UPDATE jobs SET state = 'queued' WHERE state = 'running'")

    def _sql(self, statement: str, *values: Any) -> list[sqlite3.Row]:
        with self._lock:
            return self._database.execute(statement, values).fetchall()

    def close(self) -> None:
        with self._lock:
            self._database.close()
        self._owner.release()

    def jobs(self) -> list[Job]:
        return [self._job(row) for row in self._sql("SELECT * FROM jobs ORDER BY created DESC")]

    def job(self, name: str) -> Job:
        if rows := self._sql("SELECT * FROM jobs WHERE id = ?", name):
            return self._job(rows[0])
        raise NoSuchJob("there is no such job")

    def _job(self, row: sqlite3.Row) -> Job:
        stages = list(self._stages.get(row["id"], {}).values()) if row["state"] == "running" else []
        return Job.model_validate({**row, "warnings": json.loads(row["warnings"]), "stages": stages})

    def folder_of(self, name: str) -> Path:
        return self.folder / "jobs" / self.job(name).id

    def document(self, name: str) -> Document:
        return read_document(self.folder_of(name) / "document.json")

    def check_room(self) -> None:
        if self._sql("SELECT count(*) FROM jobs WHERE state = 'queued'")[0][0] >= MAX_WAITING:
            raise Busy(f"{MAX_WAITING} jobs are already waiting; try again later")

    def add(self, prepare: Callable[[Path], tuple[Document, list[str]]]) -> Job:
        """`prepare` puts the files in a folder, and gives their document and any warnings."""
        name = secrets.token_hex(8)
        folder = self.folder / ".arriving" / name
        try:
            (folder / "files").mkdir(parents=True)
            document, warnings = prepare(folder / "files")
            document.save(folder / "document.json")
            with self._lock:
                self.check_room()
                folder.rename(self.folder / "jobs" / name)
                values = (name, document.title or str(document.id or "Untitled"), time.time(), time.time())
                insert = (
                    "INSERT INTO jobs (id, name, created, queued, warnings, state) VALUES (?, ?, ?, ?, ?, 'queued')"
                )
                self._sql(insert, *values, json.dumps(warnings))
        except OSError as error:
            raise OutputError(f"the files cannot be stored: {one_line(error)}") from error
        finally:
            shutil.rmtree(folder, ignore_errors=True)
        self.has_work.set()
        return self.job(name)

    def change(self, name: str, edit: Callable[[Document], Document]) -> Job:
        """It goes to the front of the queue, since somebody is waiting, and is never refused for want of room."""
        with self._lock:
            document = edit(self.document(name))
            again = "state = 'queued', queued = 0, tries = 0, error = NULL, revision = revision + 1"
            self._sql(f"UPDATE jobs SET {again} WHERE id = ?", name)
            document.save(self.folder_of(name) / "document.json")
            self.has_work.set()
            return self.job(name)

    def retry(self, name: str) -> Job:
        with self._lock:
            self.check_room()
            again = "state = 'queued', queued = ?, tries = 0, error = NULL"
            self._sql(f"UPDATE jobs SET {again} WHERE id = ? AND state IN ('failed', 'cancelled')", time.time(), name)
        self.has_work.set()
        return self.job(name)

    def cancel(self, name: str) -> Job:
        self._sql("UPDATE jobs SET state = 'cancelled' WHERE id = ? AND state IN ('queued', 'running')", name)
        return self.job(name)

    def delete(self, name: str) -> None:
        with self._lock:
            folder = self.folder_of(name)
            self._sql("DELETE FROM jobs WHERE id = ?", name)
        shutil.rmtree(folder, ignore_errors=True)

    def take(self) -> Job | None:
        with self._lock:
            self.has_work.clear()
            for (name,) in self._sql("SELECT id FROM jobs WHERE state = 'queued' ORDER BY queued, created LIMIT 1"):
                self._sql("UPDATE jobs SET state = 'running', tries = tries + 1 WHERE id = ?", name)
                self._stages = {name: {}}
                return self.job(name)
        return None

    def is_wanted(self, job: Job) -> bool:
        """Whether it has been neither cancelled, corrected nor deleted since it was taken."""
        return bool(self._sql("SELECT 1 FROM jobs WHERE id = ? AND state = 'running'", job.id))

    def report(self, job: Job, stage: Activity) -> None:
        others = {name: own for name, own in self._stages[job.id].items() if name != stage.name}
        self._stages[job.id] = others | {stage.name: stage}

    def finish(self, job: Job, outcome: Document | str, warnings: list[str]) -> None:
        """`outcome` is the result, or what went wrong."""
        with self._lock:
            if not self.is_wanted(job):
                return
            if isinstance(outcome, Document):
                outcome.save(self.folder_of(job.id) / "document.json")
            state, error = ("failed", outcome) if isinstance(outcome, str) else ("done", None)
            said = json.dumps(list(dict.fromkeys([*job.warnings, *warnings])))
            update = "UPDATE jobs SET state = ?, error = ?, warnings = ?, revision = revision + 1 WHERE id = ?"
            self._sql(update, state, error, said, job.id)

    def put_back(self, job: Job) -> None:
        self._sql("UPDATE jobs SET state = 'queued', tries = 0 WHERE id = ? AND state = 'running'", job.id)

    def without_paths(self, message: str) -> str:
        """A client knows its files by name, and has no business with where they are kept."""
        inside = r"[/\\](?:(?:jobs|\.arriving)[/\\]\w+[/\\](?:files[/\\])?)?"
        return re.sub(re.escape(str(self.folder)) + inside, "", message)
