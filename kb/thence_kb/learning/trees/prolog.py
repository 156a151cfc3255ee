"""A rule list as Prolog."""

from collections.abc import Iterator, Sequence
from string import Template

from thence.terms import term_text
from thence_kb import budget
from thence_kb.learning.bins import number_text
from thence_kb.learning.features import Feature
from thence_kb.learning.trees.rules import Branch, Condition, Rule, RuleList, Threshold

MISSING_LABEL = "?"
# In a large tree, each sizeable subtree is a numbered part, so that its rules do not repeat the path to it.
_FLAT_RULES = 100
_PART_DEPTH = 3
_PART_RULES = 8
_PREDICATES = ("rule", "part", "target", "column", "test", "label", "alike", "number")

_TOP = Template("""\
%!  $main(+Case, ?Class) is semidet.
%   Case is a list of Column=Value. The first rule that fits it gives its class.
$main(Case, Class) :-
    must_be(list, Case),
    forall(member(Item, Case), (Item = (_=_) -> true ; type_error('Column=Value', Item))),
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
    names = {each: term_text(f"{name}_{each}") for each in _PREDICATES} | {"main": term_text(name)}
    used = {condition.feature for rule in rules.rules for condition in rule.conditions}
    facts = [f"{names['target']}({term_text(rules.target.name)}, {_list(rules.target.labels)}).\n"]
    for feature in (rules.features[at] for at in sorted(used)):
        values = "number" if feature.is_numeric else _list(feature.labels)
        facts.append(f"{names['column']}({term_text(feature.name)}, {values}).\n")
    sections = [_TOP.substitute(names), *_Writer(rules, names).sections(), "".join(facts)]
    return "\n".join([*sections, _TESTS.substitute(names)] if used else sections)


class _Writer:
    def __init__(self, rules: RuleList, names: dict[str, str]) -> None:
        self._rules = rules
        self._names = names
        self._parts = [rules.branches]

    def sections(self) -> Iterator[str]:
        for number, branches in enumerate(self._parts):  # which grows meanwhile
            head = f"{self._names['part']}({number}, " if number else f"{self._names['rule']}("
            yield "".join(self._clauses(head, branches, []))

    def _clauses(self, head: str, branches: list[Branch], goals: list[str]) -> Iterator[str]:
        budget.check()
        for condition, members, below in branches:
            if condition is None:
                yield _clause(head, self._conclusion(self._rules.rules[members.start]), goals)
                continue
            feature = self._rules.features[condition.feature]
            path = [
                *goals,
                f"{self._names['test']}(Case, {term_text(feature.name)}, {_test(condition, feature)})",
            ]
            if (
                len(self._rules.rules) > _FLAT_RULES
                and len(path) >= _PART_DEPTH
                and len(members) > _PART_RULES
            ):
                call = f"{self._names['part']}({len(self._parts)}, Case, Class, Rows)"
                self._parts.append(below)
                yield _clause(head, "Class, Rows", [*path, call])
            else:
                yield from self._clauses(head, below, path)

    def _conclusion(self, rule: Rule) -> str:
        classes = self._rules.target.labels
        counted = zip(classes, rule.counts, strict=True)
        rows = ", ".join(f"rows({term_text(own)}, {count})" for own, count in counted if count)
        return f"{term_text(classes[rule.label])}, [{rows}]"


def _clause(head: str, conclusion: str, goals: list[str]) -> str:
    body = ",\n    ".join(goals)
    return f"{head}Case, {conclusion}) :-\n    {body}.\n" if goals else f"{head}_, {conclusion}).\n"


def _test(condition: Condition, feature: Feature) -> str:
    if isinstance(condition, Threshold):
        test = f"{'above' if condition.above else 'at_most'}({number_text(condition.threshold)})"
        return f"or_missing({test})" if condition.or_missing else test
    is_negated, labels = condition.shortest(feature)
    listed = [*labels, MISSING_LABEL] if condition.or_missing != is_negated else labels
    return f"{'none_of' if is_negated else 'one_of'}({_list(listed)})"


def _list(labels: Sequence[str]) -> str:
    return f"[{', '.join(map(term_text, labels))}]"
