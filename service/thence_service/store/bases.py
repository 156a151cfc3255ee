"""Knowledge bases and their revisions."""

import json
import secrets
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import NamedTuple
from weakref import WeakValueDictionary

from thence.errors import Reason, error
from thence.sources import Source
from thence_kb.edits import Change
from thence_service.store.database import Database, Row, Session
from thence_service.store.schema import NEVER, PER_BASE_TABLES

_BASES = "SELECT id, name, revision, assumable FROM thence_bases"
_FILES = """
    SELECT place, file, content FROM thence_sources s
    JOIN thence_contents c ON c.base = s.base AND c.id = s.content_id
    WHERE s.base = ? AND {window} ORDER BY place, part"""
# The "+ 0" keeps the planner off the index that would walk the whole history.
_FILES_AT = _FILES.format(window="added + 0 > ? AND added + 0 <= ? AND removed > ?")
_FILES_SINCE = _FILES.format(window="added > ? AND added <= ? AND removed + 0 > ?")
_FILES_PER_REVISION = 1 << 24


class Base(NamedTuple):
    """A knowledge base just now. One made again under the same name has another id."""

    id: int
    name: str
    revision: int
    assumable: list[str] | None

    def check_revision(self, revision: int) -> None:
        if revision > self.revision:
            message = f"{self.name!r} has no revision {revision}; its latest is {self.revision}"
            raise error(Reason.UNKNOWN_REVISION, message)


class Commit(NamedTuple):
    revision: int
    microseconds: int
    author: str
    edits: list[str]


class Receipt(NamedTuple):
    """What to answer if a write comes again."""

    key: str
    response: bytes


class _Turn:
    """What this server's threads share about one knowledge base, for as long as any of them uses it."""

    def __init__(self) -> None:
        self.writer = threading.Lock()
        self.watchers: set[threading.Event] = set()


class Bases:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._turns: WeakValueDictionary[int, _Turn] = WeakValueDictionary()
        self._turns_lock = threading.Lock()
        database.listen(self._wake_watchers)

    def all(self) -> list[Base]:
        with self._database.session() as session:
            return sorted(map(_base, session.rows(_BASES)), key=lambda base: base.name)

    def find(self, name: str) -> Base | None:
        with self._database.session() as session:
            rows = session.rows(f"{_BASES} WHERE name = ?", [name])
        return _base(rows[0]) if rows else None

    def latest(self, base: Base) -> Base:
        found = self.find(base.name)
        if found is None or found.id != base.id:
            raise _dropped(base)
        return found

    def create(self, name: str) -> Base | None:
        """A new, empty knowledge base, or None if the name is taken."""
        base = Base(new_id(), name, 0, None)
        with self._database.writing() as session:
            made = session.run("INSERT INTO thence_bases VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING", base)
        return base if made else None

    def drop(self, base: Base) -> None:
        with self._database.writing() as session:
            session.run("DELETE FROM thence_bases WHERE id = ?", [base.id])
            for table in PER_BASE_TABLES:
                session.run(f"DELETE FROM {table} WHERE base = ?", [base.id])
            self._database.announce(session, base.id)
        self._wake_watchers(base.id)

    def limit_assumptions(self, base: Base, predicates: Sequence[str] | None) -> None:
        assumable = None if predicates is None else json.dumps(list(predicates))
        with self._database.writing() as session:
            session.run("UPDATE thence_bases SET assumable = ? WHERE id = ?", [assumable, base.id])

    def change(self, base: Base, start: int, end: int) -> Change:
        """The net change from one revision to a later one."""
        if start == end:
            return Change()
        with self._database.reading() as session:
            _check_exists(session, base)
            files = session.rows(_FILES_SINCE if start else _FILES_AT, [base.id, start, end, end])
            ended = session.rows(
                "SELECT place, name FROM thence_sources"
                " WHERE base = ? AND removed > ? AND removed <= ? AND added + 0 <= ? AND part = 0",
                [base.id, start, end if start else 0, start],
            )
        put = {place: _source(list(parts)) for place, parts in groupby(files, key=lambda row: row[0])}
        return Change(tuple(name for place, name in ended if place not in put), tuple(put.values()))

    @contextmanager
    def writing(self, base: Base, check: Callable[[], None]) -> Iterator[Base]:
        """Take the turn to write, calling `check` while waiting, and give the state to build on."""
        turn = self._turn(base.id)
        while not turn.writer.acquire(timeout=0.05):
            check()
        try:
            with self._database.exclusive(base.id, check):
                yield self.latest(base)
        finally:
            turn.writer.release()

    def commit(
        self, base: Base, change: Change, author: str, edits: Sequence[str], receipt: Receipt | None
    ) -> None:
        """Make the revision after `base.revision`."""
        revision = base.revision + 1
        with self._database.writing() as session:
            advance = "UPDATE thence_bases SET revision = ? WHERE id = ? AND revision = ?"
            if not session.run(advance, [revision, base.id, base.revision]):
                _check_exists(session, base)
                raise error(
                    Reason.UNAVAILABLE, "another server wrote first, and nothing was written; try again"
                )
            _store_change(session, base.id, revision, change)
            record = [base.id, revision, time.time_ns() // 1000, author, json.dumps(list(edits))]
            session.run(
                "INSERT INTO thence_commits VALUES (?, ?, ?, ?, ?, ?, ?)", [*record, *(receipt or [None] * 2)]
            )
            self._database.announce(session, base.id)
        self._wake_watchers(base.id)

    def earlier_response(self, base: Base, key: str) -> bytes | None:
        with self._database.session() as session:
            sql = "SELECT response FROM thence_commits WHERE base = ? AND idempotency_key = ?"
            rows = session.rows(sql, [base.id, key])
        return rows[0][0] if rows else None

    def commits(self, base: Base, after: int, most: int) -> list[Commit]:
        with self._database.session() as session:
            rows = session.rows(
                "SELECT revision, microseconds, author, edits FROM thence_commits"
                " WHERE base = ? AND revision > ? AND revision <= ? ORDER BY revision",
                [base.id, after, min(after + most, base.revision)],
            )
        return [Commit(revision, time, author, json.loads(edits)) for revision, time, author, edits in rows]

    @contextmanager
    def watching(self, base: Base) -> Iterator[threading.Event]:
        """An event that is set when the knowledge base may have changed."""
        turn, event = self._turn(base.id), threading.Event()
        turn.watchers.add(event)
        try:
            yield event
        finally:
            turn.watchers.remove(event)

    def _wake_watchers(self, base: int) -> None:
        for event in list(self._turn(base).watchers):
            event.set()

    def _turn(self, base: int) -> _Turn:
        with self._turns_lock:
            return self._turns.setdefault(base, _Turn())


def new_id() -> int:
    return 1 + secrets.randbelow(NEVER)


def _check_exists(session: Session, base: Base) -> None:
    if not session.rows("SELECT 1 FROM thence_bases WHERE id = ?", [base.id]):
        raise _dropped(base)


def _dropped(base: Base) -> Exception:
    return error(
        Reason.UNKNOWN_KNOWLEDGE_BASE, f"the knowledge base {base.name!r} was dropped", name=base.name
    )


def _base(row: Row) -> Base:
    id, name, revision, assumable = row
    return Base(id, name, revision, assumable and json.loads(assumable))


def _source(rows: list[Row]) -> Source:
    first, *companions = (Source(file, content) for _, file, content in rows)
    return Source(first.name, first.content, tuple(companions))


def _store_change(session: Session, base: int, revision: int, change: Change) -> None:
    retire = (
        "UPDATE thence_sources SET removed = ? WHERE base = ? AND removed = ? AND name = ? RETURNING place"
    )
    for name in change.removed:
        session.rows(retire, [revision, base, NEVER, name])
    number = revision * _FILES_PER_REVISION
    for source in change.put:
        replaced = session.rows(retire, [revision, base, NEVER, source.name])
        place = replaced[0][0] if replaced else number
        for part, file in enumerate([source, *source.companions]):
            session.run("INSERT INTO thence_contents VALUES (?, ?, ?)", [base, number, file.content])
            row = [base, revision, source.name, part, NEVER, place, file.name, number]
            session.run("INSERT INTO thence_sources VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
            number += 1
