"""Jobs on disk: a row in SQLite for each, and a folder with its files and its document.

A row is written before the work that it asks for, and after the work that it reports. So a kill at any moment leaves
at worst a job that is done twice. The folders are what matters: a row that is lost is made again from its folder.
"""

import json
import re
import secrets
import shutil
import sqlite3
import threading
import time
import warnings
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel

from forestep.document import Document
from forestep.errors import ForestepError, ForestepWarning, InputError, OutputError, one_line
from forestep.readers.documents import read_document
from forestep.server.editing.history import History, Way
from forestep.server.names import job_name

MAX_WAITING = 100
# A job that was running each time that the server died is itself the cause.
_TRIES = 3
_TABLE = """CREATE TABLE IF NOT EXISTS jobs (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, state TEXT NOT NULL, created REAL NOT NULL, queued REAL NOT NULL,
    revision INTEGER NOT NULL DEFAULT 0, tries INTEGER NOT NULL DEFAULT 0, error TEXT, warnings TEXT NOT NULL)"""
# Each brings the table from one layout to the next.
_MIGRATIONS = [_TABLE, "ALTER TABLE jobs ADD COLUMN lasting_warnings TEXT NOT NULL DEFAULT '[]'"]
_LAYOUT = len(_MIGRATIONS)


class NoSuchJob(ForestepError):
    pass


class Busy(ForestepError):
    pass


class Outdated(ForestepError):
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
        self._failures: dict[str, str] = {}  # those that a full disk has kept out of their rows
        try:
            (folder / "jobs").mkdir(parents=True, exist_ok=True)
            self._owner = FileLock(folder / "server.lock", timeout=0, thread_local=False)
            self._owner.acquire()
            try:
                self._open()
            except BaseException:
                self._owner.release()
                raise
        except Timeout:
            raise OutputError(
                f"{folder}: another server is using this folder; stop it, or give another --data"
            ) from None
        except (OSError, sqlite3.Error) as error:
            raise OutputError(f"{folder}: cannot be used for the server's data: {one_line(error)}") from error

    def _open(self) -> None:
        shutil.rmtree(self.folder / ".arriving", ignore_errors=True)
        path = self.folder / "jobs.sqlite"
        if not self._connect(path):
            self._database.close()
            kept = path.rename(path.with_name(f"jobs-damaged-{secrets.token_hex(4)}.sqlite"))
            warnings.warn(f"{path} is damaged; it is now {kept.name}", ForestepWarning, stacklevel=2)
            self._connect(path)
        self._recover()
        cause = f"the server stopped during this job {_TRIES} times"
        self._sql("UPDATE jobs SET state = 'failed', error = ? WHERE state = 'running' AND tries >= ?", cause, _TRIES)
        self._sql("UPDATE jobs SET state = 'queued' WHERE state = 'running'")

    def _connect(self, path: Path) -> bool:
        """Whether the file is sound."""
        self._database = database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        database.row_factory, database.text_factory = sqlite3.Row, bytes.decode  # so bad text is a ValueError
        try:
            if (layout := database.execute("PRAGMA user_version").fetchone()[0]) > _LAYOUT:
                raise OutputError(f"{self.folder}: a newer Forestep has used this folder; upgrade this one")
            if database.execute("PRAGMA integrity_check").fetchall()[0][0] != "ok":
                return False
            # The journal keeps its place on the disk, so that rows can still change once that is full.
            database.execute("PRAGMA journal_mode = PERSIST")
            if layout < _LAYOUT:
                changes = "; ".join(_MIGRATIONS[layout:])
                database.executescript(f"BEGIN; {changes}; PRAGMA user_version = {_LAYOUT}; COMMIT")
            for row in database.execute("SELECT * FROM jobs").fetchall():
                self._job(row)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF not in (
                sqlite3.SQLITE_CORRUPT,
                sqlite3.SQLITE_NOTADB,
                sqlite3.SQLITE_ERROR,
            ):
                raise
            return False
        except (ValueError, TypeError, LookupError):
            return False
        return True

    def _recover(self) -> None:
        """Whether a job was done is lost with its row. Doing it again changes nothing that was."""
        listed = {row["id"] for row in self._sql("SELECT id FROM jobs")}
        lost = [path for path in self.folder.glob(f"jobs/{'[0-9a-f]' * 16}") if path.name not in listed]
        for folder in lost:
            try:
                self._insert(folder.name, read_document(folder / "document.json"), folder.stat().st_mtime, [])
            except InputError as error:
                self._insert(folder.name, Document(steps=[]), folder.stat().st_mtime, [], str(error))
        if lost:
            message = (
                f"{self.folder}: jobs.sqlite lacked {len(lost)} of the jobs; they are recovered from their folders"
            )
            warnings.warn(message, ForestepWarning, stacklevel=2)

    def _insert(self, name: str, document: Document, created: float, said: list[str], error: str = "") -> None:
        title, state = job_name(document), "failed" if error else "queued"
        # What is said of an upload stays true through edits, unless it is of one with no steps yet.
        heard, lasting = json.dumps(said), json.dumps(said if document.steps else [])
        columns = "id, name, created, queued, warnings, lasting_warnings, state, error"
        values = (name, title, created, created, heard, lasting, state, self.without_paths(error) or None)
        self._sql(f"INSERT INTO jobs ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *values)

    def _sql(self, statement: str, *values: Any) -> list[sqlite3.Row]:
        try:
            with self._lock:
                return self._database.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            raise OutputError(f"{self.folder / 'jobs.sqlite'}: cannot be used: {one_line(error)}") from error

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
        fields = {**row, "warnings": json.loads(row["warnings"]), "stages": stages}
        if row["state"] == "running" and (error := self._failures.get(row["id"])):
            fields |= {"state": "failed", "error": error, "stages": []}
        return Job.model_validate(fields)

    def folder_of(self, name: str) -> Path:
        return self.folder / "jobs" / self.job(name).id

    def document(self, name: str) -> Document:
        return read_document(self.folder_of(name) / "document.json")

    def history(self, name: str) -> History:
        return History(self.folder_of(name) / "document.json")

    def snapshot(self, name: str) -> tuple[Job, Document]:
        """The document, and the job at that very revision."""
        with self._lock:
            return self.job(name), self.document(name)

    def check_room(self) -> None:
        if self._sql("SELECT count(*) FROM jobs WHERE state = 'queued'")[0][0] >= MAX_WAITING:
            raise Busy(f"{MAX_WAITING} jobs are already waiting; try again later")

    def add(self, prepare: Callable[[Path], tuple[Document, list[str]]]) -> Job:
        """`prepare` puts the files in a folder, and gives their document and any warnings."""
        name = secrets.token_hex(8)
        folder = self.folder / ".arriving" / name
        try:
            (folder / "files").mkdir(parents=True)
            document, said = prepare(folder / "files")
            document.save(folder / "document.json")
            with self._lock:
                self.check_room()
                stored = folder.rename(self.folder / "jobs" / name)
                try:
                    self._insert(name, document, time.time(), said)
                except OutputError:
                    shutil.rmtree(stored, ignore_errors=True)
                    raise
        except OSError as error:
            raise OutputError(f"the files cannot be stored: {one_line(error)}") from error
        finally:
            shutil.rmtree(folder, ignore_errors=True)
        self.has_work.set()
        return self.job(name)

    def change(
        self, name: str, edit: Callable[[Document], Document], what: str, revisions: Collection[str] | None
    ) -> Job:
        """`what` names the edit, for undoing it. With `revisions`, the document must be at one of them."""
        with self._lock:
            self._check_revision(name, revisions)
            document = edit(self.document(name))
            return self._replace(name, lambda: self.history(name).save(document, what))

    def restore(self, name: str, way: Way, revisions: Collection[str] | None) -> Job:
        with self._lock:
            self._check_revision(name, revisions)
            self.history(name).check(way)
            return self._replace(name, lambda: self.history(name).go(way))

    def _check_revision(self, name: str, revisions: Collection[str] | None) -> None:
        if revisions is not None and str(now := self.job(name).revision) not in revisions:
            raise Outdated(f"the document has changed, and is now at revision {now}; read it again. Nothing was saved")

    def _replace(self, name: str, write: Callable[[], None]) -> Job:
        """It goes to the front of the queue, since somebody is waiting, and is never refused for want of room."""
        again = "state = 'queued', queued = 0, tries = 0, error = NULL, warnings = lasting_warnings"
        self._sql(f"UPDATE jobs SET {again}, revision = revision + 1 WHERE id = ?", name)
        write()
        with suppress(OutputError):  # the change is saved, and the name catches up when the job is done
            self._sql("UPDATE jobs SET name = ? WHERE id = ?", job_name(self.document(name)), name)
        self.has_work.set()
        return self.job(name)

    def retry(self, name: str) -> Job:
        with self._lock:
            self.check_room()
            self._record_failures()
            again = "state = 'queued', queued = ?, tries = 0, error = NULL"
            self._sql(f"UPDATE jobs SET {again} WHERE id = ? AND state IN ('failed', 'cancelled')", time.time(), name)
        self.has_work.set()
        return self.job(name)

    def cancel(self, name: str) -> Job:
        self._sql("UPDATE jobs SET state = 'cancelled' WHERE id = ? AND state IN ('queued', 'running')", name)
        return self.job(name)

    def delete(self, name: str) -> None:
        """The files go first: on a full disk, that makes the room to delete the row."""
        with self._lock:
            shutil.rmtree(self.folder_of(name), ignore_errors=True)
            self._sql("DELETE FROM jobs WHERE id = ?", name)

    def take(self) -> Job | None:
        with self._lock:
            self.has_work.clear()
            self._record_failures()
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

    def finish(self, job: Job, result: Document, heard: list[str]) -> None:
        with self._lock:
            if self.is_wanted(job):
                result.save(self.folder_of(job.id) / "document.json")
                said = json.dumps(list(dict.fromkeys([*job.warnings, *heard])))
                done = "state = 'done', error = NULL, name = ?, warnings = ?, revision = revision + 1"
                self._sql(f"UPDATE jobs SET {done} WHERE id = ?", job_name(result), said, job.id)

    def fail(self, job: Job, error: str) -> None:
        with self._lock, suppress(OutputError):
            self._failures[job.id] = self.without_paths(error)
            self._record_failures()

    def _record_failures(self) -> None:
        update = (
            "UPDATE jobs SET state = 'failed', error = ?, revision = revision + 1 WHERE id = ? AND state = 'running'"
        )
        for name, error in list(self._failures.items()):
            self._sql(update, error, name)
            del self._failures[name]

    def put_back(self, job: Job) -> None:
        self._sql("UPDATE jobs SET state = 'queued', tries = 0 WHERE id = ? AND state = 'running'", job.id)

    def without_paths(self, message: str) -> str:
        """A client knows its files by name, and has no business with where they are kept."""
        inside = r"[/\\](?:(?:jobs|\.arriving)[/\\]\w+[/\\](?:files[/\\])?)?"
        return re.sub(re.escape(str(self.folder)) + inside, "", message)
