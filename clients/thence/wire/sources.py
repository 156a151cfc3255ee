"""Sources as messages."""

from collections.abc import Iterator

from thence.sources import Source
from thence.v1 import common_pb2, content_pb2

CHUNK_BYTES = 1 << 20


def source_message(source: Source) -> content_pb2.Source:
    companions = [common_pb2.File(name=part.name, content=part.content) for part in source.companions]
    return content_pb2.Source(name=source.name, content=source.content, companions=companions)


def read_source(message: content_pb2.Source) -> Source:
    companions = tuple(Source(part.name, part.content) for part in message.companions)
    return Source(message.name, message.content, companions)


def without_content(source: Source) -> content_pb2.Source:
    """The message that opens a source in a stream, which `chunks` of its content follow."""
    return source_message(Source(source.name, b"", source.companions))


def chunks(content: bytes) -> Iterator[bytes]:
    return (content[start : start + CHUNK_BYTES] for start in range(0, len(content), CHUNK_BYTES))
