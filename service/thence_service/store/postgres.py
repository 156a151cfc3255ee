"""The store in PostgreSQL, which any number of servers may share."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg_pool import ConnectionPool

from thence.errors import Reason, error
from thence_service.store.database import Database, Row, Session

_CHANNEL = "thence_changes"
_CONNECTIONS = 12
_WAIT_SECONDS = 3
# A server that vanishes without closing its connections must not keep its locks for long.
_SETTINGS = "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3"
_CLIENT_DEFAULTS = {"connect_timeout": "5", "tcp_user_timeout": "30000", "application_name": "thence"}


class _Session:
    def __init__(self, connection: psycopg.Connection[Row]) -> None:
        self._connection = connection

    def run(self, sql: str, parameters: Sequence[object] = ()) -> int:
        return self._connection.execute(sql.replace("?", "%s"), parameters).rowcount

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        return self._connection.execute(sql.replace("?", "%s"), parameters, binary=True).fetchall()

    def stream(self, sql: str) -> Iterator[Row]:
        return self._connection.cursor(binary=True).stream(sql)

    def has_table(self, name: str) -> bool:
        return bool(self.rows("SELECT to_regclass(?) IS NOT NULL", [name])[0][0])


class Postgres(Database):
    blob_type = "BYTEA"

    def __init__(self, url: str) -> None:
        try:
            parts = _CLIENT_DEFAULTS | {key: str(value) for key, value in conninfo_to_dict(url).items()}
        except psycopg.Error:
            # The library's message quotes the URL, password and all.
            raise error(Reason.INVALID_ARGUMENT, "the store's postgresql:// URL is malformed") from None
        self._conninfo = psycopg.conninfo.make_conninfo("", **parts)
        self.description = (
            f"PostgreSQL database {parts.get('dbname', '')} on {parts.get('host', 'this machine')}"
        )
        self._closed = threading.Event()
        with self._errors():
            psycopg.connect(self._conninfo).close()  # a pool would hide why it cannot connect
        self._pool = self._open_pool(minimum=1)
        # Locks are held while a worker prepares a write, so they must not use up the readers' connections.
        self._lock_pool = self._open_pool(minimum=0)

    @contextmanager
    def session(self) -> Iterator[Session]:
        with self._connection(self._pool) as connection:
            yield _Session(connection)

    @contextmanager
    def reading(self) -> Iterator[Session]:
        with self._connection(self._pool) as connection, connection.transaction():
            connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield _Session(connection)

    @contextmanager
    def writing(self) -> Iterator[Session]:
        with self._connection(self._pool) as connection, connection.transaction():
            yield _Session(connection)

    @contextmanager
    def exclusive(self, key: int, check: Callable[[], None]) -> Iterator[None]:
        with self._connection(self._lock_pool) as connection:
            while (lock := _try_lock(connection, key)) is None:
                check()
            try:
                yield
            finally:
                # If the connection broke, the lock went with it, and the write's own outcome stands.
                with suppress(psycopg.OperationalError):
                    lock.close()

    def announce(self, session: Session, base: int) -> None:
        session.run("SELECT pg_notify(?, ?)", [_CHANNEL, str(base)])

    def listen(self, on_change: Callable[[int], None]) -> None:
        threading.Thread(target=self._listen, args=[on_change], name="listener", daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self._pool.close()
        self._lock_pool.close()

    def _listen(self, on_change: Callable[[int], None]) -> None:
        while not self._closed.is_set():
            with (
                suppress(psycopg.OperationalError),
                psycopg.connect(self._conninfo, autocommit=True) as connection,
            ):
                connection.execute(f"LISTEN {_CHANNEL}")
                for notice in connection.notifies():
                    on_change(int(notice.payload))
            self._closed.wait(1)

    def _open_pool(self, minimum: int) -> ConnectionPool:
        return ConnectionPool(
            self._conninfo,
            kwargs={"autocommit": True},
            configure=_configure,
            min_size=minimum,
            max_size=_CONNECTIONS,
            timeout=_WAIT_SECONDS,
            reconnect_timeout=_WAIT_SECONDS,
            open=True,
        )

    @contextmanager
    def _connection(self, pool: ConnectionPool) -> Iterator[psycopg.Connection[Row]]:
        with self._errors():
            connection = pool.getconn()
            try:
                yield connection
            finally:
                broken = connection.broken
                pool.putconn(connection)
                if broken:  # after a restart, the idle ones are broken too
                    self._pool.drain()
                    self._lock_pool.drain()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except psycopg.errors.DiskFull:
            raise error(Reason.STORE_FULL, "the store's disk is full; nothing was written") from None
        except psycopg.Error as fault:
            raise error(
                Reason.UNAVAILABLE, f"the store failed: {str(fault).partition(chr(10))[0]}"
            ) from fault


def _configure(connection: psycopg.Connection[Row]) -> None:
    connection.execute(_SETTINGS)
    # An acknowledged write must be on disk, whatever the database's default.
    connection.execute(
        "SELECT set_config('synchronous_commit', 'on', false)"
        " WHERE current_setting('synchronous_commit') = 'off'"
    )


def _try_lock(connection: psycopg.Connection[Row], key: int) -> ExitStack | None:
    """Wait a moment for a lock, which lasts until the returned transaction closes."""
    with suppress(psycopg.errors.LockNotAvailable), ExitStack() as transaction:
        transaction.enter_context(connection.transaction())
        connection.execute(f"SET LOCAL lock_timeout = 250; SELECT pg_advisory_xact_lock({key:d})")
        return transaction.pop_all()
    return None
