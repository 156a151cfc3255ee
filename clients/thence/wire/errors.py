"""Errors and diagnostics as messages."""

from collections.abc import Mapping

from google.rpc import code_pb2, error_details_pb2, status_pb2

from thence.errors import Diagnostic, Error, Position, Reason, error
from thence.v1 import common_pb2, error_pb2

DOMAIN = "thence"
STATUS_KEY = "grpc-status-details-bin"
_PREFIX = "ERROR_REASON_"


def status_message(fault: Error) -> status_pb2.Status:
    # A status travels in trailers, where clients accept 8 KiB.
    metadata = {key: _shorten(value, 256) for key, value in _metadata(fault).items()}
    status = status_pb2.Status(code=code_pb2.Code.Value(fault.status), message=_shorten(str(fault), 1200))
    status.details.add().Pack(
        error_details_pb2.ErrorInfo(reason=fault.reason, domain=DOMAIN, metadata=metadata)
    )
    return status


def read_status(serialized: bytes) -> Error | None:
    """The error in a status that Thence sent, or None if a proxy or gRPC itself made it."""
    status = status_pb2.Status.FromString(serialized)
    info = error_details_pb2.ErrorInfo()
    if any(detail.Unpack(info) for detail in status.details) and info.domain == DOMAIN:
        return _rebuild(info.reason, status.message, info.metadata)
    return None


def item_error_message(fault: Error) -> error_pb2.ItemError:
    reason = error_pb2.ErrorReason.Value(_PREFIX + fault.reason)
    return error_pb2.ItemError(reason=reason, message=str(fault), metadata=_metadata(fault))


def read_item_error(message: error_pb2.ItemError) -> Error:
    reason = error_pb2.ErrorReason.Name(message.reason).removeprefix(_PREFIX)
    return _rebuild(reason, message.message, message.metadata)


def position_message(position: Position | None) -> common_pb2.Position | None:
    return position and common_pb2.Position(file=position.file, line=position.line, column=position.column)


def read_position(message: common_pb2.Position) -> Position | None:
    position = Position(message.file, message.line, message.column)
    return position if any(position) else None


def diagnostic_message(diagnostic: Diagnostic) -> common_pb2.Diagnostic:
    return common_pb2.Diagnostic(
        message=diagnostic.message,
        position=position_message(diagnostic.position),
        code=diagnostic.code,
        is_error=diagnostic.is_error,
    )


def read_diagnostic(message: common_pb2.Diagnostic) -> Diagnostic:
    return Diagnostic(message.message, read_position(message.position), message.code, message.is_error)


def _metadata(fault: Error) -> dict[str, str]:
    place = fault.position._asdict() if fault.position else {}
    return {**fault.details, **{key: str(value) for key, value in place.items() if value}}


def _rebuild(reason: str, message: str, metadata: Mapping[str, str]) -> Error:
    details = dict(metadata)
    position = Position(details.pop("file", ""), int(details.pop("line", 0)), int(details.pop("column", 0)))
    known = Reason.__members__.get(reason, Reason.INTERNAL)
    return error(known, message.removeprefix(f"{position}: "), position if any(position) else None, **details)


def _shorten(text: str, size: int) -> str:
    encoded = text.encode(errors="replace")
    return encoded[:size].decode(errors="ignore") + ("…" if len(encoded) > size else "")
