"""A program as plain files.

A source goes out as it came in, comments and all, if reading it again must give the same clauses.
Otherwise, as when some were retracted, it is written afresh from its clauses.
"""

from collections.abc import Iterable, Mapping
from itertools import count

from thence.sources import Kind, Source
from thence.terms import String
from thence_kb.edits import is_record
from thence_kb.rules import records
from thence_kb.rules.engine import Engine
from thence_kb.rules.records import TOLD


def export(prolog: Engine, stored: Mapping[str, Source]) -> list[Source]:
    prolog.load("listing")
    edited = {records.source_of(name) for name in stored if name.startswith("retracted/")}
    taken = set(stored)
    files = _written(prolog, TOLD, "front", "told-first", taken)
    for name, source in stored.items():
        if is_record(name):
            continue
        if name in edited or not _reads_the_same(prolog, source, stored):
            if source.kind is Kind.PROLOG:
                taken.discard(name)
            files += _written(prolog, name, "all", source.stem, taken)
        else:
            files.append(source)
    return files + _written(prolog, TOLD, "back", TOLD, taken)


def _reads_the_same(prolog: Engine, source: Source, stored: Mapping[str, Source]) -> bool:
    image = stored.get(records.image_name(source.name))
    if image is None:
        return True
    return bool(prolog.call("listing", "reads_as_image", source.name, String(source.text())) == "true")


def _written(prolog: Engine, unit: str, part: str, stem: str, taken: set[str]) -> list[Source]:
    text = prolog.call("listing", "unit_text", unit, part).text
    if unit == TOLD and not text:
        return []
    name = _free_name(stem, taken)
    taken.add(name)
    return [Source(name, text.encode())]


def _free_name(stem: str, taken: Iterable[str]) -> str:
    folded = {name.casefold() for name in taken}
    names = (f"{stem}.pl" if number == 1 else f"{stem}-{number}.pl" for number in count(1))
    return next(name for name in names if name.casefold() not in folded)
