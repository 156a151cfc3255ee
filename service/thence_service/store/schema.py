"""The stored format.

A row of `thence_sources` is one file of one version of a source: part 0 is the source itself, and the
others are its companions. It is there from revision `added` until just before `removed`, so any
revision is read directly, without replaying those before it. `place` orders the sources.
"""

from thence.errors import Reason, error
from thence_service.store.database import Database

FORMAT_VERSION = 1
NEVER = 2**62

TABLES = {
    "thence_bases": """
        id BIGINT PRIMARY KEY, name TEXT NOT NULL UNIQUE, revision BIGINT NOT NULL, assumable TEXT""",
    "thence_sources": """
        base BIGINT NOT NULL, added BIGINT NOT NULL, name TEXT NOT NULL, part INTEGER NOT NULL,
        removed BIGINT NOT NULL, place BIGINT NOT NULL, file TEXT NOT NULL, content_id BIGINT NOT NULL,
        PRIMARY KEY (base, added, name, part)""",
    # Apart from the rows above, so that marking a source removed does not write its bytes again.
    "thence_contents": """
        base BIGINT NOT NULL, id BIGINT NOT NULL, content {blob} NOT NULL, PRIMARY KEY (base, id)""",
    "thence_commits": """
        base BIGINT NOT NULL, revision BIGINT NOT NULL, microseconds BIGINT NOT NULL, author TEXT NOT NULL,
        edits TEXT NOT NULL, idempotency_key TEXT, response {blob},
        PRIMARY KEY (base, revision), UNIQUE (base, idempotency_key)""",
    "thence_tokens": """
        id TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, name TEXT NOT NULL, role INTEGER NOT NULL,
        bases TEXT NOT NULL, microseconds BIGINT NOT NULL, revoked INTEGER NOT NULL""",
}
PER_BASE_TABLES = ("thence_sources", "thence_contents", "thence_commits")

_INDEXES = ["CREATE INDEX thence_sources_by_removal ON thence_sources (base, removed, name)"]


def prepare(database: Database) -> None:
    """Make the tables of a new store, or check the format of one that exists."""
    with database.exclusive(0, lambda: None), database.writing() as session:
        if not session.has_table("thence_format"):
            for table, columns in TABLES.items():
                session.run(f"CREATE TABLE {table} ({columns.format(blob=database.blob_type)})")
            for statement in [*_INDEXES, "CREATE TABLE thence_format (version INTEGER NOT NULL)"]:
                session.run(statement)
            session.run("INSERT INTO thence_format VALUES (?)", [FORMAT_VERSION])
    check_format(database)


def check_format(database: Database) -> None:
    with database.session() as session:
        [(version,)] = session.rows("SELECT version FROM thence_format")
    if version > FORMAT_VERSION:
        message = (
            f"the store has format {version}, and this release reads up to {FORMAT_VERSION}; upgrade Thence"
        )
        raise error(Reason.STORE_TOO_NEW, message)
