"""Points out names in a goal that the premises never use, which are usually slips."""

import difflib
from collections.abc import Iterable

from thence_kb.logic.formulas import Sentence
from thence_kb.logic.notation import Notation
from thence_kb.logic.premises.selection import Premises
from thence_kb.logic.structures import Signature
from thence_kb.logic.terms import EQUALS, is_distinct_object, subterms

_MAX_HINTS = 10


def unfamiliar_names(goal: Sentence, premises: Premises, everything: list[Sentence] | None) -> list[str]:
    """`everything` is None if the premises are too many to go through, and then only predicates are known."""
    known = premises.library.predicates | _signatures(everything or premises.assumed)
    known |= premises.program.predicates.keys() if premises.program else set()
    used = {(atom[0], len(atom) - 1) for atom in goal.formula.atoms()}
    used |= _signatures([goal]) if everything is not None else _miscapitalised(goal, premises, known)
    missing = sorted(pair for pair in used - known if pair[0] != EQUALS and not is_distinct_object(pair[0]))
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


def _miscapitalised(goal: Sentence, premises: Premises, known: set[Signature]) -> set[Signature]:
    """Constants that a table holds only as the goal spells them, as 'Alice' for Alice. Those join `known`."""
    found = set()
    for atom in goal.formula.atoms() if premises.program else ():
        facts = premises.program and premises.program.definition((atom[0], len(atom) - 1)).facts
        for place, term in enumerate(atom[1:]):
            if facts and not isinstance(term, int) and len(term) == 1:
                spelled = goal.vocabulary.spellings.get(term[0], term[0])
                patterns = [
                    (atom[0], *range(place), name, *range(place + 1, len(atom) - 1))
                    for name in (term, (spelled,))
                ]
                if [bool(facts.matching(pattern, 1)) for pattern in patterns] == [False, True]:
                    found.add((term[0], 0))
                    known.add((spelled, 0))
    return found
