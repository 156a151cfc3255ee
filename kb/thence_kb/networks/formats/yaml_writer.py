"""Writes the YAML that a person would: labelled rows, and certain outcomes by name."""

from collections.abc import Iterable, Sequence
from itertools import product

import yaml

from thence_kb import budget
from thence_kb.networks.joint import joint_table
from thence_kb.networks.model import Floats, Model, Node, NoisyMax, Role
from thence_kb.networks.noisy import no_effect
from thence_kb.networks.tables import certain_outcomes, full_table, number_text

_TAG = "tag:yaml.org,2002:"


def write(model: Model) -> str:
    document = _joint(model) if model.is_joint else _network(model)
    text: str = yaml.serialize(_fields(document), Dumper=yaml.CBaseDumper, allow_unicode=True, width=110)
    return text


def _network(model: Model) -> dict[str, yaml.Node]:
    document = {"nodes": _fields({name: _node(node, model) for name, node in model.nodes.items()})}
    if model.decision_order:
        document["decision_order"] = _list(model.decision_order)
    return document


def _joint(model: Model) -> dict[str, yaml.Node]:
    nodes = list(model.nodes.values())
    variables = {
        node.name: _fields(_variable(node)) if node.cuts or node.title else _list(node.states)
        for node in nodes
    }
    # The last digits are noise from multiplying the chain out.
    entries = (_scalar(f"{value:.15g}") for value in joint_table(model).flat)
    return {"variables": _fields(variables), "joint": _rows(nodes, entries)}


def _variable(node: Node) -> dict[str, yaml.Node]:
    fields = {"title": _scalar(node.title)} if node.title else {}
    if node.states:
        fields["options" if node.role is Role.DECISION else "states"] = _list(node.states)
    if node.cuts:
        fields["cuts"] = _list(map(number_text, node.cuts))
    return fields


def _node(node: Node, model: Model) -> yaml.Node:
    fields = _variable(node)
    parents = [model.nodes[parent] for parent in node.parents]
    if isinstance(node.table, NoisyMax):
        return _fields(fields | _noisy(node, node.table, parents))
    if parents:
        fields["parents"] = _list(node.parents)
    if node.role is Role.UTILITY:
        fields["utility"] = _rows(parents, (_scalar(number_text(value)) for value in full_table(node).flat))
    elif outcomes := certain_outcomes(node):
        fields["table"] = _rows(parents, map(_scalar, outcomes))
    elif node.role is Role.CHANCE:
        fields["table"] = _rows(parents, map(_numbers, full_table(node).reshape(-1, len(node.states))))
    return _fields(fields)


def _noisy(node: Node, table: NoisyMax, parents: list[Node]) -> dict[str, yaml.Node]:
    inert = no_effect(node)
    causes = {
        parent.name: _fields(
            {
                state: _numbers(row)
                for state, row in zip(parent.states, effect, strict=True)
                if (row != inert).any()
            }
        )
        for parent, effect in zip(parents, table.effects, strict=True)
    }
    return {"off": _scalar(node.states[-1]), "noisy_max": _fields(causes), "leak": _numbers(table.leak)}


def _rows(parents: Sequence[Node], rows: Iterable[yaml.Node]) -> yaml.Node:
    if not parents:
        return next(iter(rows))
    states = [parent.states for parent in parents]
    joinable = len(parents) == 1 or all("," not in s and s == s.strip() for own in states for s in own)
    pairs = []
    for labels, row in zip(product(*states), rows, strict=True):
        budget.check()
        pairs.append((_scalar(", ".join(labels)) if joinable else _list(labels), row))
    return yaml.MappingNode(_TAG + "map", pairs)


def _fields(fields: dict[str, yaml.Node]) -> yaml.Node:
    return yaml.MappingNode(_TAG + "map", [(_scalar(key), value) for key, value in fields.items()])


def _numbers(row: Floats) -> yaml.Node:
    return _list(map(number_text, row.tolist()))


def _list(texts: Iterable[str]) -> yaml.Node:
    return yaml.SequenceNode(_TAG + "seq", [_scalar(text) for text in texts], flow_style=True)


def _scalar(text: str) -> yaml.Node:
    return yaml.ScalarNode(_TAG + "str", text)
