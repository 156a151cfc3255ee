"""Bringing Prolog in line with a change that has been committed."""

from collections.abc import Mapping

from thence.errors import Diagnostic
from thence.sources import Kind, Source
from thence.terms import String
from thence_kb.edits import Change, is_record
from thence_kb.rules import records
from thence_kb.rules.engine import Engine
from thence_kb.rules.records import TOLD, TOLD_CHUNK, Ends


def replay(prolog: Engine, change: Change, stored: dict[str, Source], ends: Ends) -> None:
    """Apply the change to Prolog, to `stored` and to `ends`."""
    before = {name: stored.get(name) for name in (*change.removed, *(source.name for source in change.put))}
    record(change, stored, ends)
    for name in change.removed:
        if not is_record(name):
            prolog.call("records", "remove_unit", name)
    _replay_sources(prolog, before, stored)
    _replay_told(prolog, before, stored, ends)
    prolog.call("records", "settle")


def record(change: Change, stored: dict[str, Source], ends: Ends) -> None:
    for name in change.removed:
        del stored[name]
    for source in change.put:
        stored[source.name] = source
        if (chunk := records.told_chunk(source.name)) is not None:
            ends.pass_over(chunk, source)


def load_source(prolog: Engine, source: Source, image: Source | None) -> list[Diagnostic]:
    """Put a source's clauses in place of any that it had, and return a table's warnings."""
    warnings = []
    prolog.call("records", "drop_unit", source.name)
    if source.kind is Kind.TABLE:
        from thence_kb.rules.facts import load_table

        warnings = load_table(prolog, source)
    else:
        text = image.content.decode() if image else source.text()
        prolog.call("records", "load_source", source.name, String(text))
    prolog.call("records", "finish_unit", source.name)
    return warnings


def _replay_sources(
    prolog: Engine, before: Mapping[str, Source | None], stored: Mapping[str, Source]
) -> None:
    stale: set[str] = set()
    retracted: list[tuple[str, set[int]]] = []
    for name, old in before.items():
        if not is_record(name):
            stale.add(name)
        elif name.startswith("retracted/"):
            were, are = records.numbers(old), records.numbers(stored.get(name))
            retracted.append((records.source_of(name), are - were))
            if were - are:
                stale.add(records.source_of(name))
        elif records.told_chunk(name) is None:
            stale.add(records.source_of(name))
    retracted = [(name, numbers) for name, numbers in retracted if name not in stale]
    for name in [name for name in stored if name in stale] if stale else []:
        load_source(prolog, stored[name], stored.get(records.image_name(name)))
        retracted += [(name, records.numbers(stored[part])) for part in records.retracted_names(name, stored)]
    for name, numbers in retracted:
        if numbers:
            prolog.call("records", "erase_numbers", name, list(numbers))


def _replay_told(
    prolog: Engine, before: Mapping[str, Source | None], stored: Mapping[str, Source], ends: Ends
) -> None:
    gone: set[int] = set()
    added: dict[int, bytes] = {}
    for name, old in before.items():
        if (chunk := records.told_chunk(name)) is not None:
            for number, was, now in records.told_differences(chunk, old, stored.get(name)):
                if was:
                    gone.add(number)
                if now:
                    added[number] = now
    # Prolog adds only at the ends, so whatever lies beyond a new item is added again after it.
    back, front = [n for n in added if n >= 0], [n for n in added if n < 0]
    beyond = _items_in(stored, range(min(back, default=ends.back), ends.back))
    beyond |= _items_in(stored, range(ends.front + 1, max(front, default=ends.front) + 1))
    gone.update(beyond.keys() - added.keys())
    if gone:
        prolog.call("records", "erase_numbers", TOLD, list(gone))
    # Declarations have numbers from 0 up, and must come before the clauses told in front.
    numbers = sorted(beyond, key=lambda number: (number < 0, abs(number)))
    if numbers:
        text = b"\n".join(beyond[number] for number in numbers).decode()
        prolog.call("records", "load_told", list(numbers), String(text))


def _items_in(stored: Mapping[str, Source], numbers: range) -> dict[int, bytes]:
    chunks = range(numbers[0] // TOLD_CHUNK, numbers[-1] // TOLD_CHUNK + 1) if numbers else ()
    return {
        number: line
        for chunk in chunks
        for number, line in records.told_items(chunk, stored.get(records.told_name(chunk)))
        if number in numbers
    }
