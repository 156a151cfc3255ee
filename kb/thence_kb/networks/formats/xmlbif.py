"""XMLBIF, and the BIFXML in which pyAgrum and AIspace save influence diagrams.

In version 0.3 a node's own state varies fastest, and in 0.2 slowest. A row may be in percent.
"""

from dataclasses import replace

import numpy as np

from thence.errors import Reason, error, unknown
from thence.sources import Source
from thence_kb import budget
from thence_kb.networks.build import build_model
from thence_kb.networks.formats import markup, xdsl
from thence_kb.networks.formats.markup import Element, add
from thence_kb.networks.formats.notes import Dialect, portable, restored
from thence_kb.networks.model import Floats, Model, Node, Role
from thence_kb.networks.rows import MAX_ROUNDING
from thence_kb.networks.tables import numbers, table_text

_TEXT = r"\S(.*\S)?"
_DIALECT = Dialect(_TEXT, _TEXT, _TEXT)
_TYPES = {Role.CHANCE: "nature", Role.DECISION: "decision", Role.UTILITY: "utility"}
_ROLES = {word: role for role, word in _TYPES.items()} | dict.fromkeys(
    ["chance", "discrete", ""], Role.CHANCE
)


def read(source: Source) -> Model:
    root = markup.parse(source)
    if root.tag == "smile":
        return xdsl.from_root(source.stem, root)
    if root.tag != "bif":
        raise error(Reason.UNSUPPORTED, f"this XML is <{root.tag}>, and XMLBIF is <BIF>", root.position)
    network = root.only("network")
    variables = [_variable(element) for element in network.children("variable")]
    declared = {node.name: node for node in variables}
    defined: dict[str, Node] = {}
    contents: dict[str, object] = {}
    for element in network.children("definition") + network.children("probability"):
        budget.check()
        name = element.only_text("for")
        if name not in declared:
            raise unknown(Reason.INVALID_MODEL, "variable", name, declared, element.position)
        parents = element.texts("given")
        content = parents, element.texts("table")
        if contents.setdefault(name, content) != content:
            raise error(
                Reason.INVALID_MODEL, f"{name} has two different definitions", element.position, node=name
            )
        own_state_slowest = element.tag == "probability" and root.attribute("version") != "0.3"
        table = _table(declared[name], element, own_state_slowest)
        defined[name] = replace(declared[name], parents=parents, table=table, position=element.position)
    model = build_model(source.stem, [defined.get(node.name, node) for node in variables])
    return restored(model, _property(network, "thence"))


def _variable(element: Element) -> Node:
    name = element.only_text("name")
    kind = (element.attribute("type") or "".join(element.texts("type"))).lower()
    if kind not in _ROLES:
        raise error(Reason.UNSUPPORTED, f"{name} is {kind}, not discrete", element.position, node=name)
    role = _ROLES[kind]
    states = () if role is Role.UTILITY else element.texts("outcome") or element.texts("value")
    title = _property(element, "description")
    return Node(name, states, role=role, position=element.position, title="" if title == name else title)


def _property(element: Element, name: str) -> str:
    pairs = (text.partition("=") for text in element.texts("property"))
    return next((value.strip() for key, _, value in pairs if key.strip() == name), "")


def _table(node: Node, element: Element, own_state_slowest: bool) -> Floats | None:
    if element.has("entry", "default"):
        message = f"{node.name} is defined by <ENTRY> or <DEFAULT>; only <TABLE> is read"
        raise error(Reason.UNSUPPORTED, message, element.position, node=node.name)
    if node.role is Role.DECISION or not element.has("table"):
        return None
    values = numbers(element.words("table"), node.name, element.position)
    width = len(node.states)
    if not width or values.size % width:
        return values
    rows = values.reshape(width, -1).T if own_state_slowest else values.reshape(-1, width)
    if values.size and values.max() > 1:
        with np.errstate(all="ignore"):
            rows[np.abs(rows.sum(axis=1) / 100 - 1) <= MAX_ROUNDING] /= 100
    return rows


def write(model: Model) -> str:
    model, note = portable(model, _DIALECT)
    root = add(None, "BIF", VERSION="0.3")
    network = add(root, "NETWORK")
    add(network, "NAME", model.name)
    if note:
        add(network, "PROPERTY", f"thence = {note}")
    for node in model.nodes.values():
        variable = add(network, "VARIABLE", TYPE=_TYPES[node.role])
        add(variable, "NAME", node.name)
        for state in node.states or ["0"]:
            add(variable, "OUTCOME", state)
        add(variable, "PROPERTY", f"description = {node.title or node.name}")
    for node in model.nodes.values():
        definition = add(network, "DEFINITION")
        add(definition, "FOR", node.name)
        for parent in node.parents:
            add(definition, "GIVEN", parent)
        if node.table is not None:
            add(definition, "TABLE", table_text(node))
    return markup.document(root)
