"""Atoms that are really the states of one variable.

A network or a Markov chain is written as annotated disjunctions over the same heads, one for each row of a
table. The bodies exclude each other, so the heads do too. A junction tree that knows this gives k heads
k + 1 states between them, where it would otherwise give them 2^k.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from thence_kb import budget
from thence_kb.probabilistic.formula import Formula, Outcome

_MOST_ROWS = 2000


class Row(NamedTuple):
    choice: int
    body: tuple[int, ...]
    heads: dict[int, int]  # the node that each state of the choice makes true


class Group(NamedTuple):
    members: list[int]  # ascending, and after all that the rows' bodies mention
    rows: list[Row]


def exclusive_groups(formula: Formula) -> Iterator[Group]:
    """Groups of nodes whose only rules are rows, of which at most one applies in any world."""
    # Each node's variable and state. A group goes by its first member, and a choice by its complement.
    states = {
        n: (~node.choice, node.state) for n, node in enumerate(formula.nodes) if isinstance(node, Outcome)
    }
    for group in _connected(list(_rows(formula))):
        from_rows = Counter(node for row in group.rows for node in row.heads.values())
        if (
            len(group.rows) <= _MOST_ROWS
            and all(from_rows[node] == len(formula.nodes[node]) for node in group.members)
            and all(literal >> 1 < group.members[0] for row in group.rows for literal in row.body)
            and _exclude_each_other([row.body for row in group.rows], states)
        ):
            states.update((node, (group.members[0], state)) for state, node in enumerate(group.members))
            yield group


def _rows(formula: Formula) -> Iterator[Row]:
    """The choices of several states that appear only beside one and the same body."""
    outcomes = {
        2 * number: node
        for number, node in enumerate(formula.nodes)
        if isinstance(node, Outcome) and formula.sizes[node.choice] > 2
    }
    looping = {number for loop in formula.loops for number in loop}
    rows: dict[int, Row] = {}
    spoilt = set()
    for number, node in enumerate(formula.nodes if outcomes else ()):
        for body in () if isinstance(node, Outcome) else node:
            for literal in outcomes.keys() & body:
                choice, state = outcomes[literal]
                rest = tuple(other for other in body if other != literal)
                row = rows.setdefault(choice, Row(choice, rest, {}))
                if row.body != rest or state in row.heads or number in looping:
                    spoilt.add(choice)
                row.heads[state] = number
    return (row for choice, row in rows.items() if choice not in spoilt and len(row.heads) > 1)


def _connected(rows: list[Row]) -> Iterator[Group]:
    """The rows, grouped by the heads that they share, in the order of their first heads."""
    rows_of: dict[int, list[Row]] = {}
    for row in rows:
        for node in row.heads.values():
            rows_of.setdefault(node, []).append(row)
    for first in sorted(rows_of):
        members, found, pending = [], {}, [first]
        while pending:
            if (node := pending.pop()) in rows_of:
                members.append(node)
                for row in rows_of.pop(node):
                    if row.choice not in found:
                        found[row.choice] = row
                        pending += row.heads.values()
        if members:
            yield Group(sorted(members), list(found.values()))


def _exclude_each_other(bodies: Sequence[tuple[int, ...]], states: dict[int, tuple[int, int]]) -> bool:
    budget.check()
    demands = [
        (
            dict(states[literal >> 1] for literal in body if not literal & 1 and literal >> 1 in states),
            {literal ^ 1 for literal in body},
            body,
        )
        for body in bodies
    ]
    return all(
        any(others.get(variable, state) != state for variable, state in own.items())
        or not opposites.isdisjoint(body)
        for (own, opposites, _), (others, _, body) in combinations(demands, 2)
    )
