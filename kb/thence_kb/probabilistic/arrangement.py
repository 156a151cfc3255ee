"""The order of the choices in a decision diagram, on which its size depends exponentially.

Lay the nodes and the shared choices on a line. What the diagram must remember at a point is, roughly, the
frontier there: the vertices before it that have a neighbour after it. So try some layouts, and keep the
one whose frontiers are smallest.
"""

import heapq
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

from thence_kb import budget
from thence_kb.probabilistic.formula import Formula, Outcome

_Graph = dict[int, set[int]]

_VISITS_FOR_SEARCH = 20_000


def arrange_choices(formula: Formula) -> list[int]:
    """Every choice once, from the top of the diagram down."""
    rules = _rules(formula)
    uses = Counter(vertex for rule in rules for vertex in rule)
    graph: _Graph = {}
    for head, *body in rules:
        graph.setdefault(head, set())
        for vertex in body:
            # A choice that one rule has to itself goes wherever that rule does.
            if vertex != head and (vertex >= 0 or uses[vertex] > 1):
                graph[head].add(vertex)
                graph.setdefault(vertex, set()).add(head)
    place = {vertex: index for index, vertex in enumerate(_best_layout(graph, rules))}
    places = {~vertex: (index, 0) for vertex, index in place.items() if vertex < 0}
    for rule in rules:
        span = [place[vertex] for vertex in rule if vertex in place]
        places.update((~vertex, (max(span), min(span) + 1)) for vertex in rule if vertex not in place)
    return sorted(range(len(formula.sizes)), key=lambda choice: places.get(choice, (0, 0)))


def _rules(formula: Formula) -> list[list[int]]:
    """Each rule's head and then its body. A node is its number, and a choice the complement of its own."""
    vertices = [~node.choice if isinstance(node, Outcome) else n for n, node in enumerate(formula.nodes)]
    return [
        [number, *(vertices[literal >> 1] for literal in body)]
        for number, node in enumerate(formula.nodes)
        if not isinstance(node, Outcome)
        for body in node
    ]


def _best_layout(graph: _Graph, rules: list[list[int]]) -> list[int]:
    last_first = sorted(graph, reverse=True)
    best = _depth_first(graph, rules)
    least = _cost(graph, best)
    starts = [last_first[0], *sorted(graph, key=lambda vertex: len(graph[vertex]))]
    for tried, start in enumerate(starts[: 1 + _VISITS_FOR_SEARCH // len(graph)]):
        if least < 100 * tried * len(graph):
            break
        budget.check()
        layout = list(_closing_first(graph, [start, *last_first]))
        if (cost := _cost(graph, layout)) < least:
            best, least = layout, cost
    # A node is cheapest to build when its own choices lie above those of the nodes that it mentions.
    nodes = [vertex for vertex in best if vertex > 0]
    half = len(nodes) // 2
    return best if sum(nodes[:half]) >= sum(nodes[len(nodes) - half :]) else best[::-1]


def _cost(graph: _Graph, layout: list[int]) -> float:
    place = {vertex: index for index, vertex in enumerate(layout)}
    changes = [0] * len(layout)
    for vertex, index in place.items():
        changes[index] += 1
        changes[max(index, max(map(place.__getitem__, graph[vertex]), default=0))] -= 1
    return sum(3.0 ** min(width, 500) for width in accumulate(changes))


def _depth_first(graph: _Graph, rules: list[list[int]]) -> list[int]:
    """Each node followed by what it mentions, which suits trees."""
    mentioned: dict[int, list[int]] = {}
    for head, *body in rules:
        mentioned.setdefault(head, []).extend(vertex for vertex in body if vertex in graph)
    layout: dict[int, None] = {}
    pending = sorted(graph)
    while pending:
        if (vertex := pending.pop()) not in layout:
            layout[vertex] = None
            pending += mentioned.get(vertex, ())
    return list(layout)


def _closing_first(graph: _Graph, starts: list[int]) -> Iterator[int]:
    """Always finish off the frontier's vertex that has the fewest neighbours to come, which suits meshes."""
    waiting = {vertex: set(neighbours) for vertex, neighbours in graph.items()}
    placed: dict[int, int] = {}
    frontier: list[tuple[int, int, int]] = []
    for start in starts:
        batch = [] if start in placed else [start]
        while batch or frontier:
            for vertex in batch:
                placed[vertex] = len(placed)
                yield vertex
                for neighbour in graph[vertex]:
                    waiting[neighbour].remove(vertex)
                for changed in (vertex, *graph[vertex]):
                    if changed in placed and waiting[changed]:
                        heapq.heappush(frontier, (len(waiting[changed]), placed[changed], changed))
            closing = waiting[heapq.heappop(frontier)[2]] if frontier else set()
            batch = sorted(
                closing, key=lambda vertex: (2 * len(waiting[vertex]) - len(graph[vertex]), vertex)
            )
