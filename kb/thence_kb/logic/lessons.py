"""Conversion to clauses in the passes that textbooks teach, with the sentence as it stands after each."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from thence.errors import Reason, error
from thence_kb.budget import check
from thence_kb.logic.clauses import Clause, instantiate
from thence_kb.logic.clausify import Clausifier, Conversion, Walk, Witnesses
from thence_kb.logic.formulas import Formula, Op, Sentence, atomic, joined, negation
from thence_kb.logic.notation import Notation, distinct_names
from thence_kb.logic.terms import Term, room_to_recurse, substitute_in

# Each ⇔ doubles what it holds when it is written out.
_MAX_PARTS = 50_000
_DUALS = {Op.AND: Op.OR, Op.OR: Op.AND, Op.FORALL: Op.EXISTS, Op.EXISTS: Op.FORALL}


class Lesson(NamedTuple):
    sentence: Sentence
    stages: list[tuple[str, str]]
    """Each pass that changed something, and its result."""
    clauses: list[Clause]
    variable_names: tuple[str, ...]


def clausify_in_steps(sentences: Iterable[Sentence], notation: Notation) -> Iterable[Lesson]:
    """A goal is negated first, as a refutation would have it."""
    clausifier = Clausifier()
    for sentence in sentences:
        with room_to_recurse():
            lesson = _lesson(sentence, clausifier, notation)
        yield lesson


def _lesson(given: Sentence, clausifier: Clausifier, notation: Notation) -> Lesson:
    stages = [("", notation.sentence(given))]

    def after(name: str, sentence: Sentence, formula: Formula) -> Sentence:
        sentence = replace(sentence, formula=formula)
        if (text := notation.sentence(sentence)) != stages[-1][1]:
            stages.append((name, text))
        return sentence

    if _size_without_equivalences(given.formula) > _MAX_PARTS:
        message = (
            f"written without ⇔ this has over {_MAX_PARTS:,} parts, which is too many to show step by step"
        )
        raise error(Reason.TOO_LARGE, message, given.position)
    sentence = given if given.is_asserted else after("negate the goal", given, negation(given.formula))
    sentence = after("eliminate ⇔ and ⇒", sentence, _without_arrows(sentence.formula))
    sentence = after("move ¬ inwards", sentence, _negations_inward(sentence.formula, True))
    sentence = _standardised(sentence)
    sentence = after("standardise variables", sentence, sentence.formula)
    walk = Walk(clausifier, Conversion(sentence, True))
    sentence = after("skolemise", sentence, _skolemised(sentence.formula, walk, {}))
    sentence = after("drop universal quantifiers", sentence, _without_universals(sentence.formula))
    inputs = clausifier.convert(sentence)
    clauses = [instantiate(made.clause, dict(enumerate(made.variables))) for made in inputs]
    conjuncts = [
        joined(Op.OR, [atomic(atom) if sign else negation(atomic(atom)) for sign, atom in clause])
        for clause in clauses
    ]
    is_named = any(made.conversion.names for made in inputs)
    after(
        "name large parts and distribute ∨ over ∧" if is_named else "distribute ∨ over ∧",
        sentence,
        joined(Op.AND, conjuncts),
    )
    return Lesson(given, stages[1:], clauses, sentence.variable_names)


def _size_without_equivalences(formula: Formula) -> int:
    return 1 + sum([_size_without_equivalences(part) for part in formula.parts]) * (
        1 + (formula.op is Op.IFF)
    )


def _rebuilt(formula: Formula, op: Op, parts: list[Formula]) -> Formula:
    """With A ∨ (B ∨ C) as A ∨ B ∨ C."""
    check()
    if op in (Op.AND, Op.OR):
        return joined(op, [inner for part in parts for inner in (part.parts if part.op is op else [part])])
    return Formula(op, tuple(parts), formula.atom, formula.variable)


def _without_arrows(formula: Formula) -> Formula:
    parts = [_without_arrows(part) for part in formula.parts]
    if formula.op not in (Op.IMPLIES, Op.IFF):
        return Formula(formula.op, tuple(parts), formula.atom, formula.variable)
    directions = [parts] if formula.op is Op.IMPLIES else [parts, parts[::-1]]
    return joined(
        Op.AND, [_rebuilt(formula, Op.OR, [negation(first), second]) for first, second in directions]
    )


def _negations_inward(formula: Formula, positive: bool) -> Formula:
    if formula.op is Op.ATOM:
        return formula if positive else negation(formula)
    if formula.op is Op.NOT:
        return _negations_inward(formula.parts[0], not positive)
    parts = [_negations_inward(part, positive) for part in formula.parts]
    return _rebuilt(formula, formula.op if positive else _DUALS[formula.op], parts)


def _standardised(sentence: Sentence) -> Sentence:
    """With a variable, and a name, of its own for each quantifier, of which there may now be copies."""
    originals = sorted(sentence.formula.free)

    def renamed(formula: Formula, renaming: dict[int, Term]) -> Formula:
        if formula.op is Op.ATOM:
            return atomic(substitute_in(formula.atom, renaming))
        variable = -1
        if formula.variable >= 0:
            variable = len(originals)
            originals.append(formula.variable)
            renaming = {**renaming, formula.variable: variable}
        return Formula(
            formula.op, tuple([renamed(part, renaming) for part in formula.parts]), variable=variable
        )

    formula = renamed(sentence.formula, {old: new for new, old in enumerate(originals)})
    names = distinct_names(sentence.variable_names[original] for original in originals)
    return replace(sentence, formula=formula, variable_names=tuple(names))


def _skolemised(formula: Formula, walk: Walk, witnesses: Witnesses) -> Formula:
    if formula.op is Op.ATOM:
        return atomic(substitute_in(formula.atom, witnesses))
    if formula.op is Op.EXISTS:
        witness = walk.skolem_term(formula, True, witnesses)
        return _skolemised(formula.parts[0], walk, {**witnesses, formula.variable: witness})
    return _rebuilt(formula, formula.op, [_skolemised(part, walk, witnesses) for part in formula.parts])


def _without_universals(formula: Formula) -> Formula:
    if formula.op is Op.FORALL:
        return _without_universals(formula.parts[0])
    return _rebuilt(formula, formula.op, [_without_universals(part) for part in formula.parts])
