"""Every way that Thence fails, in the client, the service and the engines alike.

The class says what kind of failure it was and matches a gRPC status code. The reason says which one.
"""

import difflib
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import ClassVar, NamedTuple


class Position(NamedTuple):
    """A place in a source. Lines and columns count from 1, and 0 means unknown."""

    file: str
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return ":".join(str(part) for part in self if part)


class Diagnostic(NamedTuple):
    """A remark about a source: a warning, or an error that a check found."""

    message: str
    position: Position | None
    code: str
    is_error: bool = False

    def __str__(self) -> str:
        severity = "error" if self.is_error else "warning"
        return _located(f"{severity}: {self.message}", self.position)


class Reason(StrEnum):
    """Stable causes of failure. protos/thence/v1/error.proto describes each."""

    SYNTAX_ERROR = "SYNTAX_ERROR"
    INVALID_ARGUMENT = "INVALID_ARGUMENT"
    INVALID_MODEL = "INVALID_MODEL"
    INVALID_TABLE = "INVALID_TABLE"
    INVALID_EVIDENCE = "INVALID_EVIDENCE"
    IMPOSSIBLE_EVIDENCE = "IMPOSSIBLE_EVIDENCE"
    CONFLICTING_EVIDENCE = "CONFLICTING_EVIDENCE"
    DECISION_ORDER_NEEDED = "DECISION_ORDER_NEEDED"
    UNSUPPORTED = "UNSUPPORTED"
    PROLOG_EXCEPTION = "PROLOG_EXCEPTION"
    INVALID_TERM = "INVALID_TERM"
    UNCERTAIN_PREDICATE = "UNCERTAIN_PREDICATE"
    UNDECIDED = "UNDECIDED"
    UNKNOWN_PREDICATE = "UNKNOWN_PREDICATE"
    UNKNOWN_VARIABLE = "UNKNOWN_VARIABLE"
    UNKNOWN_STATE = "UNKNOWN_STATE"
    UNKNOWN_COLUMN = "UNKNOWN_COLUMN"
    UNKNOWN_OPTION = "UNKNOWN_OPTION"
    UNKNOWN_KNOWLEDGE_BASE = "UNKNOWN_KNOWLEDGE_BASE"
    UNKNOWN_SOURCE = "UNKNOWN_SOURCE"
    UNKNOWN_MODEL = "UNKNOWN_MODEL"
    UNKNOWN_REVISION = "UNKNOWN_REVISION"
    UNKNOWN_TOKEN = "UNKNOWN_TOKEN"
    FILE_NOT_READABLE = "FILE_NOT_READABLE"
    NAME_TAKEN = "NAME_TAKEN"
    REVISION_CONFLICT = "REVISION_CONFLICT"
    FORBIDDEN_PREDICATE = "FORBIDDEN_PREDICATE"
    FORBIDDEN_ASSUMPTION = "FORBIDDEN_ASSUMPTION"
    ACCESS_DENIED = "ACCESS_DENIED"
    UNAUTHENTICATED = "UNAUTHENTICATED"
    TOO_LARGE = "TOO_LARGE"
    OUT_OF_MEMORY = "OUT_OF_MEMORY"
    OVERLOADED = "OVERLOADED"
    STORE_FULL = "STORE_FULL"
    DEADLINE_EXCEEDED = "DEADLINE_EXCEEDED"
    CANCELLED = "CANCELLED"
    UNAVAILABLE = "UNAVAILABLE"
    PROLOG_MISSING = "PROLOG_MISSING"
    STORE_TOO_NEW = "STORE_TOO_NEW"
    INTERNAL = "INTERNAL"


class Error(Exception):
    """The base of every failure. Build one with `error()`, which picks the subclass."""

    status: ClassVar[str] = "UNKNOWN"

    def __init__(
        self,
        reason: Reason,
        message: str,
        position: Position | None = None,
        details: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(reason, message, position, details)
        self.reason = reason
        self.message = message
        self.position = position
        self.details = dict(details or {})

    def __str__(self) -> str:
        return _located(self.message, self.position)


class InvalidInput(Error):
    """The request, or something that it carries or names, is wrong."""

    status = "INVALID_ARGUMENT"


class NotFound(Error):
    """A knowledge base, source, model, revision or file is not there."""

    status = "NOT_FOUND"


class AlreadyExists(Error):
    """The name is in use."""

    status = "ALREADY_EXISTS"


class Conflict(Error):
    """A guarded write found another revision."""

    status = "ABORTED"


class Forbidden(Error):
    """The sandbox or the caller's token does not allow it."""

    status = "PERMISSION_DENIED"


class Unauthenticated(Error):
    """The token is missing, wrong or revoked."""

    status = "UNAUTHENTICATED"


class LimitExceeded(Error):
    """A limit of size, memory or load was reached."""

    status = "RESOURCE_EXHAUSTED"


class Timeout(Error):
    """The request ran out of time."""

    status = "DEADLINE_EXCEEDED"


class Cancelled(Error):
    """The caller gave the request up."""

    status = "CANCELLED"


class Unavailable(Error):
    """The server or its store cannot be reached. A query is safe to repeat; a write may have been made."""

    status = "UNAVAILABLE"


class SetupError(Error):
    """The installation or the store needs an operator's attention."""

    status = "FAILED_PRECONDITION"


class InternalError(Error):
    """A fault in Thence."""

    status = "INTERNAL"


_CLASSES: dict[Reason, type[Error]] = {
    Reason.UNKNOWN_KNOWLEDGE_BASE: NotFound,
    Reason.UNKNOWN_SOURCE: NotFound,
    Reason.UNKNOWN_MODEL: NotFound,
    Reason.UNKNOWN_REVISION: NotFound,
    Reason.UNKNOWN_TOKEN: NotFound,
    Reason.FILE_NOT_READABLE: NotFound,
    Reason.NAME_TAKEN: AlreadyExists,
    Reason.REVISION_CONFLICT: Conflict,
    Reason.FORBIDDEN_PREDICATE: Forbidden,
    Reason.FORBIDDEN_ASSUMPTION: Forbidden,
    Reason.ACCESS_DENIED: Forbidden,
    Reason.UNAUTHENTICATED: Unauthenticated,
    Reason.TOO_LARGE: LimitExceeded,
    Reason.OUT_OF_MEMORY: LimitExceeded,
    Reason.OVERLOADED: LimitExceeded,
    Reason.STORE_FULL: LimitExceeded,
    Reason.DEADLINE_EXCEEDED: Timeout,
    Reason.CANCELLED: Cancelled,
    Reason.UNAVAILABLE: Unavailable,
    Reason.PROLOG_MISSING: SetupError,
    Reason.STORE_TOO_NEW: SetupError,
    Reason.INTERNAL: InternalError,
}


def error(reason: Reason, message: str, position: Position | None = None, /, **details: object) -> Error:
    """The exception to raise for a reason. The message leaves the position out."""
    kind = _CLASSES.get(reason, InvalidInput)
    return kind(reason, message, position, {key: str(value) for key, value in details.items()})


def unknown(
    reason: Reason, what: str, name: object, known: Iterable[str], position: Position | None = None
) -> Error:
    """An error for a name that is not known, which suggests the nearest one that is.

    `what` names the kind of thing, as in "variable" or "state of Smoker".
    """
    names = {candidate.casefold(): candidate for candidate in known}
    message = f"unknown {what}: {name!r}"
    if close := difflib.get_close_matches(str(name).casefold()[:200], names, n=1):
        nearest = names[close[0]]
        return error(reason, f"{message}; did you mean {nearest!r}?", position, name=name, nearest=nearest)
    if 0 < len(names) <= 12:
        message += f"; choose from {', '.join(names.values())}"
    return error(reason, message, position, name=name)


def _located(text: str, position: Position | None) -> str:
    place = str(position or "")
    return f"{place}: {text}" if place else text
