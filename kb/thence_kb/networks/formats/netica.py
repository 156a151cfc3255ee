"""Netica's DNET text format. A node's own state varies fastest, and old files leave the last one out."""

import math
import re
from bisect import bisect_right
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from thence.errors import Error, Position, Reason, error, unknown
from thence.sources import Source
from thence_kb import budget
from thence_kb.networks.build import build_model, invalid
from thence_kb.networks.formats.notes import Dialect, portable, restored
from thence_kb.networks.formats.scanner import C_COMMENT, Scanner
from thence_kb.networks.formats.statements import Attributes, Syntax
from thence_kb.networks.model import Floats, Model, Node, Role
from thence_kb.networks.ordering import grid_places
from thence_kb.networks.tables import certain_rows, full_table, intervals, nested_text, numbers, parent_nodes

_SYNTAX = Syntax(comment=C_COMMENT, word=r'(?:[^\s(){}=;,"/]++|/(?![/*]))++')
_ROLES = {"NATURE": Role.CHANCE, "": Role.CHANCE, "DECISION": Role.DECISION, "UTILITY": Role.UTILITY}
_NOT_VARIABLES = ("CONSTANT", "ASSUME")
_UNDEFINED = ("*", "@undef")
_IMPOSSIBLE = "@imposs"
_MAX_UNNAMED_STATES = 10_000
_NAME = "[A-Za-z][A-Za-z0-9_]{0,29}"
_DIALECT = Dialect(_NAME, _NAME, r'[^"\\ ]+( [^"\\ ]+)*', parents_first=True)


def read(source: Source) -> Model:
    scanner = Scanner(source.text(), source.name, _SYNTAX.token)
    scanner.expect("bnet")
    scanner.take()
    scanner.expect("{")
    entries, network = [], Attributes()
    classes: dict[str, Attributes] = {}
    while not scanner.accept("}"):
        position = scanner.position()
        is_class = scanner.accept("define")
        if scanner.accept("node") or scanner.accept("param"):
            name, attributes = scanner.take(), _node_attributes(scanner, classes)
            if is_class:
                classes[name] = attributes
            elif attributes.text("kind").upper() not in _NOT_VARIABLES:
                entries.append((_declared(name, attributes, position), attributes))
        else:
            _statement(scanner, network)
    scanner.accept(";")
    if scanner.token:
        raise scanner.unexpected("the end of the file after one network")
    declared = {node.name: node for node, _ in entries}
    nodes = [_with_table(node, attributes, declared) for node, attributes in entries]
    note = re.search(r"thence=(\S+)", network.text("comment"))
    return restored(build_model(source.stem, nodes), note[1] if note else "")


def _node_attributes(scanner: Scanner, classes: dict[str, Attributes]) -> Attributes:
    """Its own, over those of the classes that it names in brackets."""
    inherited, own = Attributes(), Attributes()
    position, named = scanner.position(), _SYNTAX.value(scanner)
    scanner.expect("{")
    while not scanner.accept("}"):
        _statement(scanner, own)
    for name in named.words:
        if name not in classes:
            raise unknown(Reason.INVALID_MODEL, "class of node", name, classes, position)
        for key, value in classes[name].items():
            if inherited.setdefault(key, value).words != value.words and key not in own:
                raise error(Reason.UNSUPPORTED, f"this node's classes disagree on {key!r}", position)
    return Attributes(inherited | own)


def _statement(scanner: Scanner, attributes: Attributes) -> None:
    if _SYNTAX.plain_attributes(scanner, attributes) or scanner.accept(";"):
        return
    name = scanner.take().lower()
    if scanner.accept("="):
        attributes[name] = _SYNTAX.value(scanner)
        if scanner.token == "=":
            raise scanner.unexpected("';' before this attribute")
    _skip_statement(scanner)


def _skip_statement(scanner: Scanner) -> None:
    """Pass a ';', or a block with all that it holds."""
    depth = 0
    while depth or scanner.token != "}":
        token = scanner.take()
        depth += (token == "{") - (token == "}")
        if not depth and token in (";", "}"):
            return


def _unsupported(node: Node, message: str) -> Error:
    return error(Reason.UNSUPPORTED, message, node.position, node=node.name)


def _declared(name: str, attributes: Attributes, position: Position) -> Node:
    kind = attributes.text("kind").upper()
    title = " ".join(attributes.text("title").replace("\\n", " ").split())
    parents = tuple(attributes.words("parents"))
    node = Node(name, (), parents, position=position, title="" if title == name else title)
    if kind not in _ROLES:
        raise _unsupported(node, f"{kind.lower()} nodes are not supported, and {name} is one")
    if any(delay != "0" for delay in attributes.words("delays")):
        raise _unsupported(node, f"{name} has a link with a time delay; expand the dynamic network first")
    node = replace(node, role=_ROLES[kind])
    return node if node.role is Role.UTILITY else _with_states(node, attributes)


def _is_continuous(attributes: Attributes) -> bool:
    return attributes.text("discrete").upper() == "FALSE"


def _with_states(node: Node, attributes: Attributes) -> Node:
    """A state goes by its name, or failing that by its title, its level or its index."""
    implied: tuple[str, ...] = tuple(attributes.words("levels"))
    if _is_continuous(attributes):
        if not implied:
            raise _unsupported(node, f"{node.name} is continuous; give it levels to make it discrete")
        implied, cuts = intervals(numbers(implied, node.name, node.position).tolist())
        node = replace(node, cuts=cuts)
    if names := attributes.words("states"):
        return replace(node, states=tuple(names))
    titles = attributes["statetitles"].entries if attributes.words("statetitles") else []
    if not implied:
        count = attributes.text("numstates") or str(len(titles))
        if not (count.isdecimal() and len(count) < 10 and 0 < int(count) <= _MAX_UNNAMED_STATES):
            raise invalid(node, f"{node.name} has no states")
        implied = tuple(map(str, range(int(count))))
    return replace(
        node, states=tuple(title or other for title, other in zip_longest(titles, implied, fillvalue=""))
    )


def _with_table(node: Node, attributes: Attributes, declared: dict[str, Node]) -> Node:
    if node.role is Role.DECISION:
        return node
    if node.role is Role.CHANCE and "probs" in attributes:
        row_count = math.prod(len(parent.states) for parent in parent_nodes(node, declared))
        return replace(node, table=_probabilities(node, attributes.words("probs"), row_count))
    if "functable" in attributes:
        words = attributes.words("functable")
        if node.role is Role.UTILITY:
            return replace(node, table=_numbers(node, words, impossible=0))
        return replace(node, table=_function(node, words, attributes))
    if "equation" in attributes:
        raise _unsupported(node, f"{node.name} has only an equation; in Netica, use Equation to Table")
    if node.states and not node.parents and attributes.keys() & {"belief", "evidence", "value"}:
        # People leave an input without a prior, and Netica, which has been run on this one, makes it uniform.
        return replace(node, table=np.full(len(node.states), 1 / len(node.states)))
    return node


def _numbers(node: Node, words: list[str], impossible: float) -> Floats:
    special = dict.fromkeys(_UNDEFINED, "nan") | {_IMPOSSIBLE: str(impossible)}
    return numbers([special.get(word, word) for word in words], node.name, node.position)


def _probabilities(node: Node, words: list[str], row_count: int) -> Floats:
    width = len(node.states)
    indices = _state_indices(node)
    # "#" and an index stands for a whole row, in which that state is certain.
    if certain := indices.keys() & words:
        budget.reserve(len(words) * width * 16, f"the table of {node.name}", "give it fewer states")
        rows_of = {word: ["1" if other == word else "0" for other in indices] for word in certain}
        words = [entry for word in words for entry in rows_of.get(word, (word,))]
    values = _numbers(node, words, impossible=1 / width)
    if values.size != row_count * (width - 1) or width == 1:
        return values
    rows = values.reshape(row_count, width - 1)
    with np.errstate(all="ignore"):
        return np.column_stack([rows, np.maximum(1 - rows.sum(axis=1), 0)])


def _state_indices(node: Node) -> dict[str, str]:
    return {f"#{index}": state for index, state in enumerate(node.states)}


def _function(node: Node, words: list[str], attributes: Attributes) -> Floats:
    outcomes = {word: _outcome(node, word, attributes) for word in dict.fromkeys(words)}
    table = certain_rows(node, [outcomes[word] for word in words])
    table[[word in _UNDEFINED for word in words]] = np.nan
    return table


def _outcome(node: Node, word: str, attributes: Attributes) -> str:
    """A function's value is a state's name, "#" and its index, or a number among the node's levels."""
    if word in node.states:
        return word
    if word in _UNDEFINED or word == _IMPOSSIBLE:
        return node.states[0]
    if word.startswith("#"):
        return _state_indices(node).get(word, word)
    if "levels" not in attributes or word[:1].isalpha():
        return word
    value, *levels = numbers([word, *attributes.words("levels")], node.name, node.position).tolist()
    if not _is_continuous(attributes):
        return dict(zip(levels, node.states, strict=False)).get(value, word)
    states = node.states
    if levels and levels[0] > levels[-1]:
        levels, states = levels[::-1], states[::-1]
    if len(levels) != len(states) + 1 or not levels[0] <= value <= levels[-1]:
        raise invalid(node, f"the value {word} of {node.name} is outside its levels")
    return states[bisect_right(levels[1:-1], value)]


def write(model: Model) -> str:
    model, note = portable(model, _DIALECT)
    lines = ["// ~->[DNET-1]->~", "", f"bnet {model.name} {{"]
    if note:
        lines.append(f'comment = "thence={note}";')
    lines.append("visual V1 {};")
    for name, (x, y) in grid_places(model).items():
        attributes = [f"\t{key} = {value};" for key, value in _written(model.nodes[name]).items()]
        lines += [
            "",
            f"node {name} {{",
            *attributes,
            f"\tvisual V1 {{center = ({x + 50}, {y + 20});}};",
            "\t};",
        ]
    return "\n".join([*lines, "};", ""])


def _written(node: Node) -> dict[str, str]:
    attributes = {
        "kind": "NATURE" if node.role is Role.CHANCE else node.role.name,
        "discrete": "TRUE" if node.states else "FALSE",
        "chance": "CHANCE" if node.role is Role.CHANCE else "DETERMIN",
    }
    if node.states:
        attributes["states"] = f"({', '.join(node.states)})"
    attributes["parents"] = f"({', '.join(node.parents)})"
    if node.table is not None:
        attributes["probs" if node.states else "functable"] = nested_text(full_table(node), ", ", 17)
    if node.title:
        attributes["title"] = f'"{node.title}"'
    return attributes
