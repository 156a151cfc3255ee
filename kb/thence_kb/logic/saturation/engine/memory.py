"""The search's memory as a bare pointer, with allocation, vectors and hash tables inside it.

Nothing is ever freed, as any clause may turn out to be part of the proof.
"""

import operator
from typing import Any, Protocol

from numba import extending, types

from thence_kb.compiled import routine
from thence_kb.logic.saturation.engine.layout import CAPACITY, COUNT, ROOM, START, TOP


class Memory(Protocol):
    def __getitem__(self, address: int, /) -> int: ...
    def __setitem__(self, address: int, word: int, /) -> None: ...


class _Words(types.Type):  # type: ignore[misc]
    """A pointer to 32-bit words that read as 64-bit integers, so each routine has just one signature."""


class _WordsModel(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, words: Any) -> None:
        super().__init__(manager, words, manager.lookup(types.CPointer(types.int32)).get_value_type())


def _read(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
    word = builder.load(builder.gep(arguments[0], [arguments[1]]))
    return builder.sext(word, context.get_value_type(types.int64))


def _write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    word = context.cast(builder, arguments[2], signature.args[2], types.int32)
    builder.store(word, builder.gep(arguments[0], [arguments[1]]))


def _first_word(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return context.make_array(signature.args[0])(context, builder, arguments[0]).data


_WORDS = _Words("words")
extending.register_model(_Words)(_WordsModel)
extending.type_callable(operator.getitem)(lambda _: lambda m, at: types.int64 if m == _WORDS else None)
extending.type_callable(operator.setitem)(lambda _: lambda m, at, word: types.none if m == _WORDS else None)
extending.lower_builtin(operator.getitem, _Words, types.Integer)(_read)
extending.lower_builtin(operator.setitem, _Words, types.Integer, types.Integer)(_write)
pointer_to = extending.intrinsic(lambda _, array: (_WORDS(array), _first_word))


@routine
def allocate(m: Memory, words: int) -> int:
    """The address of so many new words, which may hold anything."""
    address = m[TOP]
    if address + words > m[CAPACITY]:
        raise MemoryError
    m[TOP] = address + words
    return address


@routine
def allocate_zeros(m: Memory, words: int) -> int:
    address = allocate(m, words)
    for at in range(address, address + words):
        m[at] = 0
    return address


@routine
def copy(m: Memory, source: int, end: int, target: int) -> int:
    """Copy words, first to last, and return the end of the copy."""
    while source < end:
        m[target] = m[source]
        source += 1
        target += 1
    return target


@routine
def push(m: Memory, vector: int, word: int) -> None:
    count = m[vector + COUNT]
    if count == m[vector + ROOM]:
        start = allocate(m, 2 * count + 32)
        copy(m, m[vector + START], m[vector + START] + count, start)
        m[vector + START] = start
        m[vector + ROOM] = 2 * count + 32
    m[m[vector + START] + count] = word
    m[vector + COUNT] = count + 1


@routine
def item(m: Memory, vector: int, index: int) -> int:
    return m[m[vector + START] + index]


@routine
def contains(m: Memory, vector: int, word: int) -> bool:
    at, end = m[vector + START], m[vector + START] + m[vector + COUNT]
    while at < end and m[at] != word:
        at += 1
    return at < end


@routine
def copy_items(m: Memory, vector: int, target: int) -> int:
    return copy(m, m[vector + START], m[vector + START] + m[vector + COUNT], target)


@routine
def mix(digest: int, word: int) -> int:
    """Extend a 31-bit hash."""
    product = ((digest * 31 + word) & 0x7FFFFFFF) * 0x9E3779B1
    return (product ^ (product >> 29)) & 0x7FFFFFFF


@routine
def slot_for(m: Memory, table: int, digest: int, previous: int) -> int:
    """The next slot after `previous` (0 at first) that has this hash or is empty.

    A slot is a value, 0 if it is empty, followed by the value's hash.
    """
    start, mask = m[table + START], m[table + ROOM] - 1
    if start == 0:
        return 0
    offset = (previous - start + 2 if previous else 2 * digest) & mask
    while m[start + offset] and m[start + offset + 1] != digest:
        offset = (offset + 2) & mask
    return start + offset


@routine
def remember(m: Memory, table: int, digest: int, value: int) -> None:
    """Add a value to a hash table."""
    start, room = m[table + START], m[table + ROOM]
    if 4 * m[table + COUNT] >= room:
        m[table + ROOM] = 2 * room if room else 256
        m[table + START] = allocate_zeros(m, m[table + ROOM])
        for slot in range(start, start + room, 2):
            if m[slot]:
                _fill_slot(m, table, m[slot + 1], m[slot])
    _fill_slot(m, table, digest, value)
    m[table + COUNT] += 1


@routine
def _fill_slot(m: Memory, table: int, digest: int, value: int) -> None:
    slot = slot_for(m, table, digest, 0)
    while m[slot]:
        slot = slot_for(m, table, digest, slot)
    m[slot] = value
    m[slot + 1] = digest
