"""Rebuilds the batch classifier from the program's own clauses, so that the two cannot drift apart."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from thence.errors import Position, Reason, error
from thence.terms import Compound, Term, Var
from thence_kb import budget
from thence_kb.learning.features import Feature
from thence_kb.learning.trees.prolog import MISSING_LABEL
from thence_kb.learning.trees.rules import MAX_DEPTH, Condition, OneOf, Rule, RuleList, Threshold

# What follows a tree's name in each predicate that is read, and its arity.
READ_PREDICATES = {"": 2, "_target": 2, "_column": 2, "_rule": 3, "_part": 4}


def read_rules(name: str, clauses: Callable[[Term], Sequence[Any]]) -> RuleList:
    """`clauses(head)` gives the program's clauses for a head."""

    def of(suffix: str) -> Sequence[Any]:
        return clauses(Compound(name + suffix, *(Var(f"A{at}") for at in range(READ_PREDICATES[suffix]))))

    reader = _Reader(name)
    for clause in (*of("_target")[:1], *of("_column")):
        reader.declare(clause)
    for clause in of("")[1:]:
        raise reader.edited(clause.position)
    for clause in of("_part"):
        reader.parts.setdefault(str(clause.head.args[0]), []).append(clause)
    rules = list(reader.rules(of("_rule")))
    return RuleList(reader.features[1:], reader.features[0], rules)


class _Reader:
    """The first feature declared is the target."""

    def __init__(self, name: str) -> None:
        self._name = name
        self.features: list[Feature] = []
        self.parts: dict[str, list[Any]] = {}  # each is taken out as it is used, so none can loop
        self._places: dict[Term, int] = {}
        self._codes: list[dict[Term, int]] = []

    def declare(self, clause: Any) -> None:
        match clause.head.args, clause.body:
            case (str(column), "number"), "true" if self.features:
                labels: list[Any] = []
            case (str(column), list(labels)), "true" if labels and all(type(each) is str for each in labels):
                pass
            case _:
                raise self.edited(clause.position)
        self._places[column] = len(self.features)
        self.features.append(Feature(column, tuple(labels)))
        self._codes.append({label: code for code, label in enumerate(labels)})

    def rules(self, clauses: Sequence[Any], above: tuple[Condition, ...] = ()) -> Iterator[Rule]:
        for clause in clauses:
            budget.check()
            try:
                yield from self._rules(clause, above)
            except (LookupError, TypeError, ValueError, AttributeError):
                raise self.edited(clause.position) from None

    def _rules(self, clause: Any, above: tuple[Condition, ...]) -> Iterable[Rule]:
        *_, case, label, rows = clause.head.args
        goals: list[Any] = _goals(clause.body)
        call = goals.pop() if goals and goals[-1].name == f"{self._name}_part" else None
        conditions = (*above, *(self._condition(goal, case) for goal in goals))
        if len(conditions) > MAX_DEPTH or (call and not (goals and call.args[1:] == (case, label, rows))):
            raise ValueError(clause)
        if call:
            return self.rules(self.parts.pop(str(call.args[0])), conditions)
        classes = self._codes[0]
        counts = {classes[own.args[0]]: max(0, int(own.args[1])) for own in rows}
        return [Rule(conditions, classes[label], tuple(counts.get(own, 0) for own in range(len(classes))))]

    def edited(self, position: Position | None) -> Exception:
        message = (
            f"this clause is not of the form that learning gives to {self._name}, so the batch classifier "
            "cannot follow it; ask Prolog instead, or learn the tree again"
        )
        return error(Reason.UNSUPPORTED, message, position)

    def _condition(self, goal: Any, case: Term) -> Condition:
        subject, column, test = goal.args
        at, or_missing = self._places[column], test.name == "or_missing"
        if goal.name != f"{self._name}_test" or subject != case or not isinstance(case, Var) or not at:
            raise ValueError(goal)
        test = test.args[0] if or_missing else test
        (argument,), codes = test.args, self._codes[at]
        if not codes:
            return Threshold(
                at - 1, float(argument), {"above": True, "at_most": False}[test.name], or_missing
            )
        is_negated = {"none_of": True, "one_of": False}[test.name]
        listed = frozenset(codes[label] for label in argument if label in codes)
        labels = frozenset(codes.values()) - listed if is_negated else listed
        return OneOf(at - 1, labels, (MISSING_LABEL in argument) != is_negated)


def _goals(body: Term) -> list[Term]:
    goals = []
    while isinstance(body, Compound) and body.name == "," and len(body.args) == 2:
        goal, body = body.args
        goals.append(goal)
    return goals if body == "true" else [*goals, body]
