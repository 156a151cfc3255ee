"""Hugin's NET language, which UnBBayes, SamIam, bnlearn and others also write.

A node's own state varies fastest, and rows are weights: Hugin divides each by its sum.
"""

from dataclasses import replace

from thence.errors import Error, Position, Reason, error, unknown
from thence.sources import Source
from thence_kb.networks.build import build_model, invalid
from thence_kb.networks.formats.notes import Dialect, portable, restored
from thence_kb.networks.formats.scanner import Scanner
from thence_kb.networks.formats.statements import Attributes, Syntax
from thence_kb.networks.model import Model, Node, Role
from thence_kb.networks.ordering import grid_places
from thence_kb.networks.tables import blank_table, full_table, intervals, nested_text, numbers, parent_nodes

_SYNTAX = Syntax(comment=r"%[^\n]*+", word=r'[^\s(){}|=;,%"]++')
_KEYWORDS = "net|node|decision|utility|potential|class|instance|discrete|continuous|function|temporal"
_STRING = r'[^"\\]+'
_DIALECT = Dialect(rf"(?!(?:{_KEYWORDS})$)[A-Za-z][A-Za-z0-9_]*", _STRING, _STRING)
_WORDS = {Role.CHANCE: "node", Role.DECISION: "decision", Role.UTILITY: "utility"}
_ROLES = {word: role for role, word in _WORDS.items()}
_BESIDE_DATA = {"experience", "fading", "model_nodes", "samples_per_interval"}
_UNSUPPORTED = {
    "continuous": "continuous nodes",
    "function": "function nodes",
    "instance": "instances of other networks",
    "temporal": "temporal nodes",
}


def read(source: Source) -> Model:
    return _Reader(source).model()


class _Reader:
    def __init__(self, source: Source) -> None:
        self.name = source.stem
        self.scanner = Scanner(source.text(), source.name, _SYNTAX.token)
        self.network = Attributes()
        self.declared: dict[str, Node] = {}
        self.potentials: dict[str, tuple[tuple[str, ...], Attributes, Position]] = {}

    def model(self) -> Model:
        scanner = self.scanner
        if scanner.accept("class"):
            scanner.take()
            scanner.expect("{")
            while not scanner.accept("}"):
                self.element(in_class=True)
            if scanner.token.lower() == "class":
                raise _unsupported("files of several classes", scanner.position())
        while scanner.token:
            self.element(in_class=False)
        defined = {name: self.defined(name, *potential) for name, potential in self.potentials.items()}
        model = build_model(self.name, (self.declared | defined).values(), rows_are_weights=True)
        return restored(model, self.network.text("thence"))

    def element(self, in_class: bool) -> None:
        scanner = self.scanner
        position = scanner.position()
        scanner.accept("discrete")
        word = scanner.token.lower()
        if word in _UNSUPPORTED:
            raise _unsupported(_UNSUPPORTED[word], position)
        if word in _ROLES:
            scanner.take()
            self.node(_ROLES[word], position)
        elif scanner.accept("potential"):
            self.potential(position)
        elif scanner.accept("net"):
            if scanner.token != "{":
                scanner.take()
            self.network = self.attributes()
        elif in_class:
            self.attribute(self.network)
        else:
            raise scanner.unexpected("'net', 'node', 'decision', 'utility' or 'potential'")

    def attributes(self) -> Attributes:
        attributes = Attributes()
        self.scanner.expect("{")
        while not self.scanner.accept("}"):
            self.attribute(attributes)
        return attributes

    def attribute(self, attributes: Attributes) -> None:
        scanner = self.scanner
        if _SYNTAX.plain_attributes(scanner, attributes):
            return
        name = scanner.take().lower()
        scanner.expect("=")
        attributes[name] = _SYNTAX.value(scanner)
        # An expression may hold comparisons, which end a plain value.
        while name == "model_data" and scanner.token != ";":
            scanner.take()
        scanner.expect(";")

    def node(self, role: Role, position: Position) -> None:
        name = self.scanner.take()
        attributes = self.attributes()
        title = attributes.text("label")
        node = Node(name, (), role=role, position=position, title="" if title == name else title)
        if name in self.declared:
            raise invalid(node, f"{name} is defined twice")
        self.declared[name] = node if role is Role.UTILITY else _with_states(node, attributes)

    def potential(self, position: Position) -> None:
        scanner = self.scanner
        scanner.expect("(")
        name = scanner.take()
        if scanner.token not in ("|", ")"):
            raise _unsupported("potentials over several nodes (chain graphs)", position)
        scanner.accept("|")
        parents = []
        while not scanner.accept(")"):
            if not scanner.accept(","):
                parents.append(scanner.take())
        if name in self.potentials:
            raise error(Reason.INVALID_MODEL, f"{name} has two potentials", position, node=name)
        self.potentials[name] = tuple(parents), self.attributes(), position

    def defined(
        self, name: str, parents: tuple[str, ...], attributes: Attributes, position: Position
    ) -> Node:
        if name not in self.declared:
            raise unknown(Reason.INVALID_MODEL, "node", name, self.declared, position)
        has_data = "data" in attributes and self.declared[name].role is not Role.DECISION
        data = numbers(attributes.words("data"), name, position) if has_data else None
        node = replace(self.declared[name], parents=parents, table=data, position=position)
        if has_data or node.role is Role.DECISION:
            return node
        if "model_data" in attributes:
            message = f"{name} is given by an expression, which is not supported; save it with its table"
            raise error(Reason.UNSUPPORTED, message, position, node=name)
        for key in attributes.keys() - _BESIDE_DATA:
            raise unknown(Reason.SYNTAX_ERROR, f"attribute of {name}'s potential", key, ["data"], position)
        # The language gives a potential without data equal weights, or no utility.
        shape = [len(parent.states) for parent in parent_nodes(node, self.declared)]
        table = blank_table(name, [*shape, len(node.states) or 1])
        table.fill(node.role is Role.CHANCE)
        return replace(node, table=table)


def _unsupported(what: str, position: Position) -> Error:
    return error(Reason.UNSUPPORTED, f"{what} are not supported", position)


def _with_states(node: Node, attributes: Attributes) -> Node:
    """A state may have no label, and then goes by its value, its interval or its index."""
    labels, subtype = attributes.words("states"), attributes.text("subtype")
    implied = tuple(attributes.words("state_values"))
    cuts: tuple[float, ...] = ()
    if subtype == "interval":
        implied, cuts = intervals(numbers(implied, node.name, node.position).tolist())
    elif subtype == "boolean":
        implied = ("false", "true")
    if len(implied) != len(labels):
        implied, cuts = tuple(map(str, range(len(labels)))), ()
    states = tuple(label or other for label, other in zip(labels, implied, strict=True))
    return replace(node, states=states, cuts=cuts)


def write(model: Model) -> str:
    model, note = portable(model, _DIALECT)
    lines = ["net", "{", "    node_size = (100 40);", *([f'    thence = "{note}";'] if note else []), "}"]
    places = grid_places(model)
    top = max(y for _, y in places.values())
    for name, node in model.nodes.items():
        x, y = places[name]
        lines += ["", f"{_WORDS[node.role]} {name}", "{", f'    label = "{node.title or name}";']
        lines.append(f"    position = ({x} {top - y});")
        if node.states:
            lines.append("    states = (" + " ".join(f'"{state}"' for state in node.states) + ");")
        lines.append("}")
    for name, node in model.nodes.items():
        given = f" | {' '.join(node.parents)}" if node.parents else ""
        lines += ["", f"potential ({name}{given})", "{"]
        if node.table is not None:
            lines.append(f"    data = {nested_text(full_table(node), ' ', 12)};")
        lines.append("}")
    return "\n".join(lines) + "\n"
