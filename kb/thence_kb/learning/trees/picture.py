"""Draws a tree, or a list of pruned rules as a chain."""

from collections.abc import Sequence

from thence_kb.drawing import Bar, Edge, Graph, Shape, Tone, Vertex
from thence_kb.learning.features import Feature
from thence_kb.learning.trees.rules import Branch, Condition, Rule, RuleList, Threshold
from thence_kb.networks.tables import number_text

_MAX_BARS = 4
_MAX_LABELS = 8


def draw_rules(rules: RuleList, max_depth: int | None = None) -> Graph:
    """Below `max_depth`, a subtree is drawn as one node."""
    picture = _Picture(rules, max_depth)
    if not picture.add_tree(rules.branches, 0):
        picture = _Picture(rules, max_depth)
        picture.add_chain()
    return Graph(picture.vertices, picture.edges, ordered=True)


class _Picture:
    def __init__(self, rules: RuleList, max_depth: int | None) -> None:
        self._rules = rules
        self._max_depth = max_depth
        self.vertices: list[Vertex] = []
        self.edges: list[Edge] = []

    def add_tree(self, branches: Sequence[Branch], depth: int) -> bool:
        """False if these rules are not the paths of a tree."""
        rules, key = (
            [self._rules.rules[rule] for branch in branches for rule in branch.rules],
            len(self.vertices),
        )
        tested = {branch.condition.feature if branch.condition else None for branch in branches}
        if tested == {None}:
            self._add_leaf(rules[0])
            return True
        if len(tested) != 1:
            return False
        feature, rows = self._rules.features[tested.pop() or 0], sum(sum(rule.counts) for rule in rules)
        if depth == self._max_depth:
            self.vertices.append(Vertex(key, f"{len(rules)} leaves", [_rows(rows)], tone=Tone.MUTED))
            return True
        self.vertices.append(Vertex(key, feature.name, [_rows(rows)], shape=Shape.OVAL))
        for condition, _, below in branches:
            assert condition
            self.edges.append(Edge(key, len(self.vertices), _describe(condition, feature)))
            if not self.add_tree(below, depth + 1):
                return False
        return True

    def add_chain(self) -> None:
        shown = self._rules.rules[: self._max_depth]
        for number, rule in enumerate(shown):
            key = len(self.vertices)
            if number:
                self.edges.append(Edge(key - 2, key, "otherwise", dashed=True))
            if not rule.conditions:
                self._add_leaf(rule)
                return
            tests = ((self._rules.features[each.feature], each) for each in rule.conditions)
            title = "\n".join(f"{feature.name}: {_describe(each, feature)}" for feature, each in tests)
            self.vertices.append(Vertex(key, title))
            self.edges.append(Edge(key, key + 1, "then"))
            self._add_leaf(rule)

    def _add_leaf(self, rule: Rule) -> None:
        labels, total = self._rules.target.labels, sum(rule.counts)
        counted = sorted(zip(rule.counts, labels, strict=True), key=lambda pair: -pair[0])[:_MAX_BARS]
        bars = [Bar(label, count / total, str(count)) for count, label in counted if count]
        self.vertices.append(Vertex(len(self.vertices), labels[rule.label], bars=bars, tone=Tone.RESULT))


def _describe(condition: Condition, feature: Feature) -> str:
    if isinstance(condition, Threshold):
        text = f"{'>' if condition.above else '≤'} {number_text(condition.threshold)}"
    else:
        is_negated, labels = condition.shortest(feature)
        more = f" and {len(labels) - _MAX_LABELS} more" if len(labels) > _MAX_LABELS else ""
        text = ("not " if is_negated else "") + ", ".join(labels[:_MAX_LABELS]) + more
    if condition.or_missing:
        return f"{text}, or missing" if text else "missing"
    return text


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"
