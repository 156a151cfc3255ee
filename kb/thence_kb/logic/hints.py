"""Points out what may be why a goal fails: names that no premise uses, and readings that books differ on."""

import difflib
from collections.abc import Iterable

from thence_kb.logic.formulas import Sentence, predicates_of
from thence_kb.logic.notation import Notation
from thence_kb.logic.premises.selection import Premises
from thence_kb.logic.structures import Signature
from thence_kb.logic.terms import EMPTY_LIST, EQUALS, LIST_CELL, is_distinct_object, subterms

_MAX_HINTS = 10


def hints(goal: Sentence, premises: Premises, everything: list[Sentence] | None) -> list[str]:
    """`everything` is None if the premises are too many to go through, and then only predicates are known."""
    sentences = (goal, *premises.assumed, *premises.library.sentences)
    caveats = [f"{sentence.position}: {sentence.caveat}" for sentence in sentences if sentence.caveat]
    return _unfamiliar_names(goal, premises, everything) + caveats[:_MAX_HINTS]


def _unfamiliar_names(goal: Sentence, premises: Premises, everything: list[Sentence] | None) -> list[str]:
    known = premises.library.predicates | _signatures(everything or premises.assumed)
    known |= premises.program.predicates.keys() if premises.program else set()
    known |= {(EQUALS, 2), (LIST_CELL, 2), (EMPTY_LIST, 0)}
    used = predicates_of([goal]) if everything is None else _signatures([goal])
    missing = sorted(pair for pair in used - known if not is_distinct_object(pair[0]))
    notation = Notation([*(everything or ()), goal])
    return [_hint(signature, known, notation) for signature in missing[:_MAX_HINTS]]


def _hint(signature: Signature, known: set[Signature], notation: Notation) -> str:
    symbol, arity = signature
    name = notation.symbol(symbol)
    if arities := sorted(str(count) for other, count in known if other == symbol):
        return (
            f"{name} has {arity} argument{'s' * (arity != 1)} here and {' or '.join(arities)} in the premises"
        )
    names = {other.casefold(): other for other, _ in sorted(known)}
    close = difflib.get_close_matches(symbol.casefold()[:200], names, n=1, cutoff=0.7)
    return f"{name} is in no premise" + (
        f"; did you mean {notation.symbol(names[close[0]])}?" if close else ""
    )


def _signatures(sentences: Iterable[Sentence]) -> set[Signature]:
    terms = (term for sentence in sentences for atom in sentence.formula.atoms() for term in subterms(atom))
    return {(term[0], len(term) - 1) for term in terms if not isinstance(term, int)}
