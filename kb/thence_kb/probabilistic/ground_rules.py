"""From the grounder's rules, numbered as it met them, to a formula: only what matters, dependencies first."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from thence.errors import Reason, error
from thence_kb import budget
from thence_kb.probabilistic.formula import FALSE, TRUE, Builder


class GroundRules:
    """A node is an even number and its negation the next, as in ground_store.pl."""

    def __init__(self, numbers: Sequence[int], roots: Iterable[int]) -> None:
        self._bodies: dict[int, list[Sequence[int]]] = {}
        start = 0
        while start < len(numbers):
            end = start + 1 + numbers[start]
            bodies = self._bodies.setdefault(numbers[start + 1], [])
            if not bodies or bodies[0]:  # a fact sorts first, and makes the rules after it idle
                bodies.append(numbers[start + 2 : end])
            start = end
        self._components = list(self._strongly_connected(literal & ~1 for literal in roots))
        self.relevant = {node for component in self._components for node in component}

    def build(
        self, builder: Builder, outcomes: Mapping[int, int], names: Mapping[int, str]
    ) -> dict[int, int]:
        """The formula's literal for each relevant literal here, given those of the outcomes.

        `names` has a name for some negated node of any cycle through negation.
        """
        literals: dict[int, int] = {}
        for count, component in enumerate(self._components):
            if count % 1024 == 0:
                budget.check()
            node = component[0]
            bodies = self._bodies.get(node)
            if bodies is None:
                literal = TRUE if node == TRUE else outcomes.get(node, FALSE)
            elif len(component) == 1 and not any(node in body or node + 1 in body for body in bodies):
                literal = builder.any_of([[literals[other] for other in body] for body in bodies])
            else:
                self._build_loop(component, builder, literals, names)
                continue
            literals[node], literals[node + 1] = literal, literal ^ 1
        return literals

    def _build_loop(
        self, loop: list[int], builder: Builder, literals: dict[int, int], names: Mapping[int, str]
    ) -> None:
        members = set(loop)
        if any(literal - 1 in members for node in loop for body in self._bodies[node] for literal in body):
            name = next((names[node] for node in loop if node in names), "a goal")
            raise error(Reason.INVALID_MODEL, f"{name} depends on its own negation", goal=name)
        for index, node in enumerate(loop):
            literals[node] = builder.next_literal() + 2 * index
            literals[node + 1] = literals[node] + 1
        builder.loop([[[literals[other] for other in body] for body in self._bodies[node]] for node in loop])

    def _strongly_connected(self, roots: Iterable[int]) -> Iterator[list[int]]:
        """Tarjan's algorithm, without recursion. Each component comes after those that it depends on."""
        done = 1 << 62
        lowest: dict[int, int] = {}
        pending: list[int] = []
        path: list[tuple[int, int, Iterator[int]]] = [(-1, -1, iter(roots))]
        while True:
            node, height, successors = path[-1]
            for successor in successors:
                if successor in lowest:
                    if node >= 0 and lowest[successor] < lowest[node]:
                        lowest[node] = lowest[successor]
                elif (bodies := self._bodies.get(successor)) is None:
                    lowest[successor] = done
                    yield [successor]
                else:
                    lowest[successor] = len(pending)
                    path.append(
                        (successor, len(pending), iter([lit & ~1 for body in bodies for lit in body]))
                    )
                    pending.append(successor)
                    break
            else:
                path.pop()
                if not path:
                    return
                if lowest[node] == height:
                    yield pending[height:]
                    lowest.update(dict.fromkeys(pending[height:], done))
                    del pending[height:]
                else:
                    lowest[path[-1][0]] = min(lowest[path[-1][0]], lowest[node])
