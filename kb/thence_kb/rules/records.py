"""The program's own records in the store. Later releases must be able to read all three kinds.

`told/N` holds the told items numbered from N × 128, one a line, in the text that records.pl describes.
The line of a retracted item is empty, so that the others keep their numbers.

`retracted/SOURCE/N` lists the numbers of a source's retracted clauses, from N × 1024, one a line.

`image/SOURCE` holds what a source came to, if its text alone does not settle that.

A record with nothing in it is removed, so what is stored follows the data and not its history.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest

from thence.sources import Source

TOLD = "told"
TOLD_CHUNK = 128
RETRACTED_CHUNK = 1024
# A tell stores its whole chunk again, so one that has grown past this takes no more.
FULL_CHUNK_BYTES = 2048


def told_name(chunk: int) -> str:
    return f"{TOLD}/{chunk}"


def told_chunk(name: str) -> int | None:
    kind, slash, chunk = name.partition("/")
    return int(chunk) if slash and kind == TOLD else None


def image_name(source: str) -> str:
    return f"image/{source}"


def retracted_name(source: str, chunk: int) -> str:
    return f"retracted/{source}/{chunk}"


def retracted_names(source: str, stored: Iterable[str]) -> list[str]:
    prefix = f"retracted/{source}/"
    return [name for name in stored if name.startswith(prefix)]


def source_of(name: str) -> str:
    """The source that an image or a list of retractions belongs to."""
    return name.split("/")[1]


def lines(record: Source | None) -> list[bytes]:
    return record.content.split(b"\n")[:-1] if record else []


def numbers(record: Source | None) -> set[int]:
    return set(map(int, lines(record)))


def told_items(chunk: int, record: Source | None) -> Iterator[tuple[int, bytes]]:
    return ((number, line) for number, line in enumerate(lines(record), chunk * TOLD_CHUNK) if line)


def told_differences(
    chunk: int, old: Source | None, new: Source | None
) -> Iterator[tuple[int, bytes, bytes]]:
    pairs = enumerate(zip_longest(lines(old), lines(new), fillvalue=b""), chunk * TOLD_CHUNK)
    return ((number, before, after) for number, (before, after) in pairs if before != after)


def with_told(stored: Mapping[str, Source], items: Iterable[tuple[int, bytes]]) -> Iterator[Source]:
    """The chunks that change when these lines are written. An empty line retracts."""
    chunks: dict[int, list[bytes]] = {}
    for number, line in items:
        chunk, index = divmod(number, TOLD_CHUNK)
        if chunk not in chunks:
            chunks[chunk] = (lines(stored.get(told_name(chunk))) + [b""] * TOLD_CHUNK)[:TOLD_CHUNK]
        chunks[chunk][index] = line
    for chunk, content in chunks.items():
        text = b"\n".join(content).rstrip(b"\n")
        yield Source(told_name(chunk), text + b"\n" if text else b"")


def with_retracted(stored: Mapping[str, Source], clauses: Iterable[tuple[str, int]]) -> Iterator[Source]:
    """The records that change when these clauses of sources are retracted."""
    added: dict[str, set[int]] = defaultdict(set)
    for source, number in clauses:
        added[retracted_name(source, number // RETRACTED_CHUNK)].add(number)
    for name, more in added.items():
        yield Source(name, b"".join(b"%d\n" % number for number in sorted(more | numbers(stored.get(name)))))


class Ends:
    """The next numbers for items told at the back and in front."""

    def __init__(self, back: int = 0, front: int = -1) -> None:
        self.back = back
        self.front = front

    def pass_over(self, chunk: int, record: Source) -> None:
        """Move beyond the items of a stored chunk."""
        start, content = chunk * TOLD_CHUNK, record.content
        is_full = len(content) > FULL_CHUNK_BYTES
        if chunk >= 0:
            self.back = max(self.back, start + (TOLD_CHUNK if is_full else content.count(b"\n")))
        else:
            unused = 0 if is_full else len(content) - len(content.lstrip(b"\n"))
            self.front = min(self.front, start + unused - 1)
