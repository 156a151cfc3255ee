"""A rule list as Prolog, and back.

The batch classifier is always rebuilt from the program's own clauses, so the two cannot drift apart.
"""

from collections.abc import Callable, Sequence
from string import Template
from typing import Any

from thence.errors import Position, Reason, error
from thence.terms import Compound, Term, Var, term_text
from thence_kb import budget
from thence_kb.learning.bins import number_text
from thence_kb.learning.features import Feature
from thence_kb.learning.trees.rules import MAX_DEPTH, Condition, OneOf, Rule, RuleList, Threshold

_MISSING = "?"
_PARTS = ("rule", "target", "column", "test", "label", "alike", "number")

_TOP = Template("""\
%!  $main(+Case, ?Class) is semidet.
%   Case is a list of Column=Value. The first rule that fits it gives its class.
$main(Case, Class) :-
    $rule(Case, First, _TrainingRows),
    !,
    Class = First.
""")

_TESTS = Template("""\
% The label ? stands for a value that is missing, or was never seen in training.
$test(Case, Column, one_of(Labels)) :-
    $label(Case, Column, Label),
    memberchk(Label, Labels).
$test(Case, Column, none_of(Labels)) :-
    $label(Case, Column, Label),
    \\+ memberchk(Label, Labels).
$test(Case, Column, above(Limit)) :-
    $number(Case, Column, Number),
    Number > Limit.
$test(Case, Column, at_most(Limit)) :-
    $number(Case, Column, Number),
    Number =< Limit.
$test(Case, Column, or_missing(Test)) :-
    (   $number(Case, Column, _)
    ->  $test(Case, Column, Test)
    ;   true
    ).

$label(Case, Column, Label) :-
    memberchk(Column=Value, Case),
    atomic(Value),
    atom_concat(Value, '', Text),
    $column(Column, Labels),
    (   memberchk(Text, Labels)
    ->  Label = Text
    ;   findall(Known, (member(Known, Labels), $alike(Known, Text)), [Label])
    ),
    !.
$label(_, _, '?').

$alike(Known, Text) :-
    downcase_atom(Known, Lower),
    downcase_atom(Text, Lower).
$alike(Known, Text) :-
    atom_number(Known, X),
    atom_number(Text, Y),
    once((float(X) ; float(Y))),
    X =:= Y.

$number(Case, Column, Number) :-
    memberchk(Column=Value, Case),
    (   number(Value)
    ->  Number = Value
    ;   atomic(Value),
        atom_number(Value, Number)
    ),
    abs(Number) < inf.
""")


def write_rules(name: str, rules: RuleList) -> str:
    names = {part: term_text(f"{name}_{part}") for part in _PARTS} | {"main": term_text(name)}
    used = {condition.feature for rule in rules.rules for condition in rule.conditions}
    facts = [f"{names['target']}({term_text(rules.target.name)}, {_list(rules.target.labels)}).\n"]
    for feature in (rules.features[at] for at in sorted(used)):
        values = "number" if feature.is_numeric else _list(feature.labels)
        facts.append(f"{names['column']}({term_text(feature.name)}, {values}).\n")
    clauses = "".join(_clause(rule, rules, names["rule"], names["test"]) for rule in rules.rules)
    return "\n".join(
        [_TOP.substitute(names), clauses, "".join(facts), *[_TESTS.substitute(names)] * bool(used)]
    )


def _clause(rule: Rule, rules: RuleList, rule_name: str, test_name: str) -> str:
    budget.check()
    classes = rules.target.labels
    rows = ", ".join(f"rows({term_text(own)}, {n})" for own, n in zip(classes, rule.counts, strict=True) if n)
    if not rule.conditions:
        return f"{rule_name}(_, {term_text(classes[rule.label])}, [{rows}]).\n"
    features = [rules.features[condition.feature] for condition in rule.conditions]
    body = ",\n".join(
        f"    {test_name}(Case, {term_text(feature.name)}, {_test(condition, feature)})"
        for condition, feature in zip(rule.conditions, features, strict=True)
    )
    return f"{rule_name}(Case, {term_text(classes[rule.label])}, [{rows}]) :-\n{body}.\n"


def _test(condition: Condition, feature: Feature) -> str:
    if isinstance(condition, Threshold):
        test = f"{'above' if condition.above else 'at_most'}({number_text(condition.threshold)})"
        return f"or_missing({test})" if condition.or_missing else test
    is_negated, labels = condition.shortest(feature)
    listed = [*labels, _MISSING] if condition.or_missing != is_negated else labels
    return f"{'none_of' if is_negated else 'one_of'}({_list(listed)})"


def _list(labels: Sequence[str]) -> str:
    return f"[{', '.join(map(term_text, labels))}]"


def read_rules(name: str, clauses: Callable[[Term], Sequence[Any]]) -> RuleList:
    """`clauses(head)` gives the program's clauses for a head, each with a head, a body and a position."""

    def of(suffix: str, arity: int) -> Sequence[Any]:
        return clauses(Compound(name + suffix, *(Var(f"A{at}") for at in range(arity))))

    reader = _Reader(name)
    for clause in (*of("_target", 2)[:1], *of("_column", 2)):
        reader.declare(clause)
    for clause in of("", 2)[1:]:
        raise reader.edited(clause.position)
    rules = list(map(reader.rule, of("_rule", 3)))
    return RuleList(reader.features[1:], reader.features[0], rules)


class _Reader:
    """The first feature declared is the target."""

    def __init__(self, name: str) -> None:
        self._name = name
        self.features: list[Feature] = []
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

    def rule(self, clause: Any) -> Rule:
        budget.check()
        case, label, rows = clause.head.args
        classes = self._codes[0]
        try:
            counts = {classes[own.args[0]]: int(own.args[1]) for own in rows}
            conditions = tuple(self._condition(goal, case) for goal in _goals(clause.body))
            if len(conditions) > MAX_DEPTH:
                raise ValueError(conditions)
            return Rule(conditions, classes[label], tuple(counts.get(own, 0) for own in range(len(classes))))
        except (LookupError, TypeError, ValueError, AttributeError):
            raise self.edited(clause.position) from None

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
        return OneOf(at - 1, labels, (_MISSING in argument) != is_negated)


def _goals(body: Term) -> list[Term]:
    goals = []
    while isinstance(body, Compound) and body.name == "," and len(body.args) == 2:
        goal, body = body.args
        goals.append(goal)
    return goals if body == "true" else [*goals, body]
