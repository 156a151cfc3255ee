"""The one place where a network is checked, whichever file, request or learner it comes from."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from thence.errors import Error, Position, Reason, error, unknown
from thence_kb import budget
from thence_kb.networks.model import Floats, Model, Node, NoisyMax, Role
from thence_kb.networks.ordering import check_decision_order, parents_first
from thence_kb.networks.rows import Block, normalised, row_name
from thence_kb.networks.tables import MAX_TABLE_PARENTS, too_many_parents


def build_model(
    name: str,
    nodes: Iterable[Node],
    *,
    decision_order: Sequence[str] = (),
    is_joint: bool = False,
    rows_are_weights: bool = False,
    locate_row: Callable[[str, int], Position | None] | None = None,
) -> Model:
    """Check `nodes` and return them as a model, with read-only tables whose rows sum to 1.

    A table may have any shape of the right size, in the order that `Node` describes. NaN marks a row
    that was never given. `locate_row` finds a node's row in the source, for messages.
    """
    declared = _by_name(nodes)
    for node in declared.values():
        _check_node(node, declared)
    order = parents_first(declared)
    check_decision_order(decision_order, declared)
    blocks = [block for node in declared.values() for block in _blocks(node, declared)]
    has_decisions = any(node.role is Role.DECISION for node in declared.values())
    tables = iter(normalised(blocks, rows_are_weights, has_decisions, locate_row))
    checked = {}
    for node in declared.values():
        table: Floats | NoisyMax | None = None
        if node.role is Role.UTILITY:
            table = _utilities(node, declared)
        elif isinstance(node.table, NoisyMax):
            table = NoisyMax(tuple(next(tables) for _ in node.parents), next(tables))
        elif node.role is Role.CHANCE:
            table = next(tables)
        states, parents = tuple(node.states), tuple(node.parents)
        checked[node.name] = replace(node, states=states, parents=parents, table=table)
    return Model(name, checked, order, tuple(decision_order), is_joint)


def invalid(node: Node, message: str) -> Error:
    return error(Reason.INVALID_MODEL, message, node.position, node=node.name)


def _by_name(nodes: Iterable[Node]) -> dict[str, Node]:
    declared: dict[str, Node] = {}
    for node in nodes:
        if not node.name:
            raise invalid(node, "a node needs a name")
        if node.name in declared:
            raise invalid(node, f"{node.name} is defined twice")
        declared[node.name] = node
    if not declared:
        raise error(Reason.INVALID_MODEL, "the network has no nodes")
    budget.check()
    return declared


def _check_node(node: Node, declared: Mapping[str, Node]) -> None:
    for parent in node.parents:
        if parent not in declared:
            raise unknown(Reason.INVALID_MODEL, f"parent of {node.name}", parent, declared, node.position)
        if declared[parent].role is Role.UTILITY:
            raise invalid(node, f"the utility {parent} cannot be a parent of {node.name}")
    _check_distinct(node, node.parents, "parent")
    _check_distinct(node, node.states, "state")
    if node.role is Role.UTILITY:
        if node.states:
            raise invalid(node, f"the utility {node.name} cannot have states")
    elif not node.states:
        raise invalid(node, f"{node.name} has no states")
    elif "" in node.states:
        raise invalid(node, f"a state of {node.name} has no name")
    if node.role is Role.DECISION:
        if node.table is not None:
            raise invalid(node, f"the decision {node.name} cannot have a table")
    elif node.table is None:
        raise invalid(node, f"{node.name} has no table")
    if node.cuts:
        _check_cuts(node)


def _check_distinct(node: Node, names: Sequence[str], what: str) -> None:
    if len(set(names)) < len(names):
        twice = next(first for first, second in pairwise(sorted(names)) if first == second)
        raise invalid(node, f"{node.name} has the {what} {twice} twice")


def _check_cuts(node: Node) -> None:
    if len(node.cuts) + 1 != len(node.states):
        wanted = len(node.states) - 1
        raise invalid(node, f"{node.name} needs {wanted} cuts between its states, not {len(node.cuts)}")
    if not all(low < high for low, high in pairwise((-math.inf, *node.cuts, math.inf))):
        raise invalid(node, f"the cuts of {node.name} must be finite and increasing")


def _blocks(node: Node, declared: Mapping[str, Node]) -> list[Block]:
    """The runs of distributions that a node holds."""
    if node.role is not Role.CHANCE:
        return []
    parents = [declared[parent] for parent in node.parents]
    width = len(node.states)
    if not isinstance(node.table, NoisyMax):
        return [shaped(node, parents, node.table, "table", width)]
    if len(node.table.effects) != len(parents):
        raise invalid(node, f"{node.name} has {len(parents)} parents and {len(node.table.effects)} effects")
    effects = zip(parents, node.table.effects, strict=True)
    return [
        *(shaped(node, [parent], effect, f"effect of {parent.name}", width) for parent, effect in effects),
        shaped(node, [], node.table.leak, "leak", width),
    ]


def shaped(node: Node, parents: list[Node], table: object, part: str, width: int | None) -> Block:
    """`table`, if it has `width` numbers (or just one) for each combination of the parents' states."""
    if len(parents) > MAX_TABLE_PARENTS:
        raise too_many_parents(node, "a noisy-OR or noisy-MAX node has no limit")
    shape = [len(parent.states) for parent in parents]
    if width is not None:
        shape.append(width)
    values = np.asarray(table, dtype=np.float64).ravel()
    if values.size != math.prod(shape):
        product = f" ({' × '.join(map(str, shape))})" if len(shape) > 1 else ""
        message = f"the {part} for {node.name} has {values.size} numbers and needs {math.prod(shape)}"
        raise invalid(node, message + product)
    return Block(node, parents, part, shape, values)


def _utilities(node: Node, declared: Mapping[str, Node]) -> Floats:
    if isinstance(node.table, NoisyMax):
        raise invalid(node, f"the utility {node.name} needs a table")
    block = shaped(node, [declared[parent] for parent in node.parents], node.table, "table", None)
    if (faults := np.flatnonzero(~np.isfinite(block.values))).size:
        row = int(faults[0])
        fault = "is missing" if math.isnan(block.values[row]) else "is not finite"
        raise invalid(node, f"{row_name(block, row)} {fault}")
    table = block.values.reshape(block.shape).copy()
    table.flags.writeable = False
    return table
