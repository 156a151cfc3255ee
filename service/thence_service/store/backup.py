"""A backup is a SQLite store in one file, so it has the store's format version and migrations."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from thence.errors import Reason, Unavailable, error
from thence_service.store.bases import new_id
from thence_service.store.database import Database, Row, Session
from thence_service.store.schema import PER_BASE_TABLES, TABLES, check_format, prepare
from thence_service.store.sqlite import Sqlite


def back_up(database: Database, path: Path) -> None:
    with closing(Sqlite(path)) as backup:
        prepare(backup)
        with database.reading() as source, backup.writing() as target:
            for table in TABLES:
                with source.stream(f"SELECT * FROM {table}") as rows:
                    _insert(target, table, rows)
        # Closing would move the journal into the file too, but would say nothing if the disk were full.
        with backup.session() as session:
            session.rows("PRAGMA wal_checkpoint(TRUNCATE)")


def restore(database: Database, path: Path) -> list[str]:
    """Add all that a backup holds, in one transaction, and return the knowledge bases' names."""
    with closing(Sqlite(path)) as backup:
        _check(backup)
        with backup.reading() as source, database.writing() as target:
            bases = source.rows("SELECT * FROM thence_bases ORDER BY name")
            # Workers know a knowledge base by its id, and some may still hold a later state of these.
            ids = {id: new_id() for id, *_ in bases}
            for id, name, *rest in bases:
                if not _insert(target, "thence_bases", [(ids[id], name, *rest)]):
                    message = (
                        f"the knowledge base {name!r} is here already, so nothing was restored; drop it first"
                    )
                    raise error(Reason.NAME_TAKEN, message, name=name)
            for table in PER_BASE_TABLES:
                with source.stream(f"SELECT * FROM {table}") as rows:
                    _insert(target, table, ((ids[id], *rest) for id, *rest in rows))
            _insert(target, "thence_tokens", source.rows("SELECT * FROM thence_tokens"))
    return [name for _, name, *_ in bases]


def _check(backup: Sqlite) -> None:
    try:
        check_format(backup)
        with backup.session() as session:
            is_whole = session.rows("PRAGMA integrity_check(1)") == [("ok",)]
    except Unavailable:
        is_whole = False
    if not is_whole:
        raise error(Reason.INVALID_ARGUMENT, "this is not a whole Thence backup")


def _insert(session: Session, table: str, rows: Iterable[Row]) -> int:
    return sum(
        session.run(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))}) ON CONFLICT DO NOTHING", row)
        for row in rows
    )
