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

_VISITS_FOR_SEARCH = 8000


def arrangements(formula: Formula) -> list[list[int]]:
    """Orders of all the choices, from the top of the diagram down: the most promising, and its mirror."""
    rules = _rules(formula)
    uses = Counter(vertex for rule in rules for vertex in rule)
    mentions: _Graph = {}
    for head, *body in rules:
        # A choice that one rule has to itself goes wherever that rule does.
        mentions.setdefault(head, set()).update(v for v in body if v != head and (v >= 0 or uses[v] > 1))
    layout = _best_layout(mentions)
    return [_choices_along(line, rules, len(formula.sizes)) for line in (layout, layout[::-1])]


def _choices_along(layout: list[int], rules: list[list[int]], count: int) -> list[int]:
    place = {vertex: index for index, vertex in enumerate(layout)}
    places = {~vertex: (index, 0) for vertex, index in place.items() if vertex < 0}
    for rule in rules:
        span = [place[vertex] for vertex in rule if vertex in place]
        places.update((~vertex, (max(span), min(span) + 1)) for vertex in rule if vertex not in place)
    return sorted(range(count), key=lambda choice: places.get(choice, (0, 0)))


def _rules(formula: Formula) -> list[list[int]]:
    """Each rule's head and then its body. A node is its number, and a choice the complement of its own."""
    vertices = [~node.choice if isinstance(node, Outcome) else n for n, node in enumerate(formula.nodes)]
    return [
        [number, *(vertices[literal >> 1] for literal in body)]
        for number, node in enumerate(formula.nodes)
        if not isinstance(node, Outcome)
        for body in node
    ]


def _best_layout(mentions: _Graph) -> list[int]:
    graph = {head: set(body) for head, body in mentions.items()}
    for head, body in mentions.items():
        for vertex in body:
            graph.setdefault(vertex, set()).add(head)
    last_first = sorted(graph, reverse=True)
    best = _depth_first(mentions, last_first)
    least = _cost(mentions, best)
    starts = [last_first[0], *sorted(graph, key=lambda vertex: len(graph[vertex]))]
    for tried, start in enumerate(starts[: 1 + _VISITS_FOR_SEARCH // len(graph)]):
        if least < 100 * tried * len(graph):
            break
        budget.check()
        layout = list(_closing_first(graph, [start, *last_first]))
        if (cost := _cost(mentions, layout)) < least:
            best, least = layout, cost
    # With causes on top the diagram remembers the frontier's values, and with effects on top a function of
    # them. The latter suits only a long, thin chain, where each node then adds to the last in one step.
    nodes = [vertex for vertex in best if vertex > 0]
    half = len(nodes) // 2
    has_effects_on_top = sum(nodes[:half]) >= sum(nodes[len(nodes) - half :])
    is_thin = least < len(best) * min(len(best) / 16, 256)
    return best if has_effects_on_top == is_thin else best[::-1]


def _cost(mentions: _Graph, layout: list[int]) -> float:
    """Where values cross a point both ways, the diagram must remember how they depend on each other."""
    place = {vertex: index for index, vertex in enumerate(layout)}
    last_mentioned, last_user = list(range(len(layout))), list(range(len(layout)))
    for head, body in mentions.items():
        for other in map(place.__getitem__, body):
            last_mentioned[place[head]] = max(last_mentioned[place[head]], other)
            last_user[other] = max(last_user[other], place[head])
    widths = zip(_open_spans(last_mentioned), _open_spans(last_user), strict=True)
    return sum(2.0 ** min(up + down + up * down / 4, 500) for up, down in widths)


def _open_spans(ends: list[int]) -> Iterator[int]:
    """At each index, how many of the spans from i to ends[i] have begun and not ended."""
    changes = [1] * len(ends)
    for end in ends:
        changes[end] -= 1
    return accumulate(changes)


def _depth_first(mentions: _Graph, starts: list[int]) -> list[int]:
    """Each node followed by what it mentions, which suits trees."""
    layout: dict[int, None] = {}
    pending = starts[::-1]
    while pending:
        if (vertex := pending.pop()) not in layout:
            layout[vertex] = None
            pending += sorted(mentions.get(vertex, ()))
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
