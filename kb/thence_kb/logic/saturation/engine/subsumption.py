"""Subsumption and subsumption resolution, decided by one search.

`C` subsumes `D` if some `Cσ` is a sub-multiset of `D`; then `D` is redundant. If that holds but for one
literal, which `D` has with the other sign, resolving the two cuts that literal out of `D`.
"""

from thence_kb.compiled import routine
from thence_kb.logic.saturation.engine.clauses import body_end
from thence_kb.logic.saturation.engine.layout import (
    BODY,
    BY_POSITION,
    EQUALS,
    HEADS,
    LITERAL_COUNT,
    PAIR_SET,
    SIZE,
    STACK,
    SYMBOL_SET,
    TRAIL_SIZE,
    WORK,
)
from thence_kb.logic.saturation.engine.memory import Memory, copy, mix
from thence_kb.logic.saturation.engine.terms import after, count_variables, head, orientations
from thence_kb.logic.saturation.engine.unification import match, undo

UNRELATED, SUBSUMES = 0, 1

# The literals in use are the bits of a word, and the problem is NP-complete. Giving up is always safe.
_MAX_LITERALS = 62
_MAX_STEPS = 3000
_FRAME_WORDS = 6


@routine
def note_features(m: Memory, start: int, end: int, features: int) -> None:
    """Write three bit sets that no substitution shrinks: signed heads, symbols, and symbols in places."""
    heads = symbols = pairs = 0
    literal = start
    while literal < end:
        heads |= 1 << head(m, literal) % 31
        for term in range(literal, after(m, literal)):
            if m[term] < 0:
                continue
            symbol = head(m, term) & ~1 if term == literal else head(m, term)
            symbols |= 1 << symbol % 31
            argument, place = term + 1, symbol
            while argument < after(m, term):
                if m[argument] >= 0:
                    pairs |= 1 << mix(place, head(m, argument)) % 31
                argument = after(m, argument)
                place += 0 if symbol == EQUALS else 1009
        literal = after(m, literal)
    m[features], m[features + 1], m[features + 2] = heads, symbols, pairs


@routine
def may_subsume(m: Memory, clause: int, features: int, size: int) -> bool:
    missing_heads = m[clause + HEADS] & ~m[features]
    missing = (m[clause + SYMBOL_SET] & ~m[features + 1]) | (m[clause + PAIR_SET] & ~m[features + 2])
    return missing == 0 and missing_heads & (missing_heads - 1) == 0 and m[clause + SIZE] <= size


@routine
def match_literal(m: Memory, pattern: int, literal: int, flip: int) -> bool:
    """Match the arguments of two literals, crosswise if `flip` is 1."""
    if not flip:
        return match(m, pattern + 1, after(m, pattern), literal + 1)
    right = after(m, pattern + 1)
    return match(m, pattern + 1, right, after(m, literal + 1)) and match(
        m, right, after(m, right), literal + 1
    )


@routine
def _list_options(m: Memory, clause: int, start: int, end: int) -> bool:
    """List in BY_POSITION the ways to match each literal alone, and give each a frame on the stack.

    An option is `literal << 8 | its number << 2 | whether the signs differ << 1 | flip`. Frames begin with
    the pattern and the range of its options, and are sorted to put the fewest options first.
    """
    pattern, option, top = clause + BODY, BY_POSITION, STACK
    while pattern < body_end(m, clause):
        first, literal, number = option, start, 0
        while literal < end:
            signs = head(m, pattern) ^ head(m, literal)
            if signs <= 1:
                for flip in range(orientations(m, literal)):
                    if match_literal(m, pattern, literal, flip):
                        m[option] = (literal - start) << 8 | number << 2 | signs << 1 | flip
                        option += 1
                    undo(m, 0)
                    m[WORK] += 2
            literal, number = after(m, literal), number + 1
        if option == first:
            return False
        frame = top
        while frame > STACK and m[frame - _FRAME_WORDS + 2] - m[frame - _FRAME_WORDS + 1] > option - first:
            frame -= _FRAME_WORDS
            copy(m, frame, frame + 3, frame + _FRAME_WORDS)
        m[frame], m[frame + 1], m[frame + 2] = pattern, first, option
        pattern, top = after(m, pattern), top + _FRAME_WORDS
    return True


@routine
def relate(m: Memory, clause: int, start: int, end: int, literal_count: int) -> int:
    """What the clause does to the literals from `start` to `end`: UNRELATED, SUBSUMES, or the one it cuts.

    The rest of a frame is the option being tried, and the size of the trail and the cut before it.
    """
    if not m[clause + LITERAL_COUNT] <= literal_count <= _MAX_LITERALS:
        return UNRELATED
    if not _list_options(m, clause, start, end):
        return UNRELATED
    last = STACK + (m[clause + LITERAL_COUNT] - 1) * _FRAME_WORDS
    frame, used, outcome = STACK, 0, UNRELATED
    m[frame + 3], m[frame + 4], m[frame + 5] = m[frame + 1], 0, SUBSUMES
    for _ in range(_MAX_STEPS):
        m[WORK] += 2
        undo(m, m[frame + 4])
        if m[frame + 3] == m[frame + 2]:
            if frame == STACK:
                break
            frame -= _FRAME_WORDS
            used ^= 1 << (m[m[frame + 3] - 1] >> 2 & 63)
            continue
        option, cut = m[m[frame + 3]], m[frame + 5]
        m[frame + 3] += 1
        literal, bit = start + (option >> 8), 1 << (option >> 2 & 63)
        if (
            used & bit
            or (option & 2 and cut != SUBSUMES)
            or not match_literal(m, m[frame], literal, option & 1)
        ):
            continue
        cut = literal if option & 2 else cut
        if frame == last:
            outcome = cut
            break
        frame, used = frame + _FRAME_WORDS, used | bit
        m[frame + 3], m[frame + 4], m[frame + 5] = m[frame + 1], m[TRAIL_SIZE], cut
    undo(m, 0)
    return outcome


@routine
def key_literal(m: Memory, clause: int) -> int:
    """The literal that fewest others are likely to be instances of."""
    literal = best = clause + BODY
    best_score = -1
    while literal < body_end(m, clause):
        score = 4 * (after(m, literal) - literal) - 3 * count_variables(m, literal)
        if score > best_score:
            best, best_score = literal, score
        literal = after(m, literal)
    return best
