"""Reads the sentences that a request states, as text or as structured formulas."""

from collections.abc import Iterable, Sequence

from thence.errors import Position, Reason, error
from thence.v1 import formula_pb2 as pb
from thence.wire.terms import read_term
from thence_kb.logic.formulas import Formula, Op, Sentence, atomic, negation, quantified
from thence_kb.logic.prolog_terms import application, from_prolog
from thence_kb.logic.reading.scope import Scope
from thence_kb.logic.terms import EQUALS, MAX_NESTING, room_to_recurse
from thence_kb.logic.theory import Theory

_LISTS = {"conjunction": Op.AND, "disjunction": Op.OR}
_PAIRS = {"implication": Op.IMPLIES, "equivalence": Op.IFF}
_QUANTIFIERS = {"for_all": Op.FORALL, "exists": Op.EXISTS}


def read_statements(
    theory: Theory, statements: Iterable[pb.Statement], what: str, earlier: Sequence[Sentence] = ()
) -> list[Sentence]:
    """`what` stands for the file's name in positions. Constants declared in `earlier` hold here too."""
    sentences: list[Sentence] = []
    for number, statement in enumerate(statements, 1):
        if statement.HasField("formula"):
            scope = Scope()
            with room_to_recurse():
                formula = _formula(statement.formula, scope)
            sentences.append(Sentence(formula, tuple(scope.names), Position(what, number)))
        else:
            sentences += theory.read(statement.text, what, beside=sentences[-1:] or earlier[-1:])
    return sentences


def _formula(message: pb.Formula, scope: Scope, depth: int = 0) -> Formula:
    kind = message.WhichOneof("kind")
    if kind is None:
        raise error(Reason.INVALID_ARGUMENT, "a formula, or a part of one, is empty")
    part = getattr(message, kind)
    if kind == "atom":
        return atomic(application(part.predicate, tuple(map(read_term, part.arguments)), scope.variable))
    if kind == "equation":
        return atomic(
            (EQUALS, *[from_prolog(read_term(side), scope.variable) for side in (part.left, part.right)])
        )
    if kind in _QUANTIFIERS:
        if (depth := depth + len(part.variables)) > MAX_NESTING:
            raise error(
                Reason.TOO_LARGE, f"a formula has more than {MAX_NESTING} nested quantified variables"
            )
        with scope.binding(part.variables) as variables:
            return quantified(_QUANTIFIERS[kind], variables, _formula(part.body, scope, depth))
    if kind == "negation":
        return negation(_formula(part, scope, depth))
    parts = part.parts if kind in _LISTS else (part.left, part.right)
    return Formula((_LISTS | _PAIRS)[kind], tuple([_formula(inner, scope, depth) for inner in parts]))
