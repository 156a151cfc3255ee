"""Pictures of graphs, in one look, as DOT and SVG. All text is shown as it is, never read as markup."""

import html
import os
import textwrap
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum
from typing import Any, Literal, NamedTuple

from thence.errors import Reason, error
from thence_kb import budget

MAX_VERTICES = 2000
MAX_EDGES = 5000
_QUICK_LAYOUT_FROM = 200  # edges
_WRAP_COLUMNS = 48
_MAX_TEXT = 600
_BAR_POINTS = 64
_FONT = {"fontname": "Helvetica", "fontcolor": "#1f2933"}
_FAINT = "#616e7c"


class Shape(Enum):
    ROUNDED = ("box", "rounded,filled")
    OVAL = ("ellipse", "filled")
    BOX = ("box", "filled")
    DIAMOND = ("diamond", "filled")


class Tone(Enum):
    """A fill, and the colour of the outline and bars."""

    PLAIN = ("#f3f7fc", "#4a78b0")
    GIVEN = ("#fff3d1", "#c2820a")  # evidence, facts and premises
    RESULT = ("#e4f5e9", "#2f8a4f")  # conclusions, leaves and decisions
    VALUE = ("#f3ecfa", "#8156b3")
    FAILED = ("#fdeaea", "#c24444")
    MUTED = ("#f5f6f7", "#9aa5b1")


class Bar(NamedTuple):
    label: str
    fraction: float
    figure: str


@dataclass(frozen=True, slots=True)
class Vertex:
    """A title, over smaller lines of detail, over bars."""

    key: Hashable
    title: str
    details: Sequence[str] = ()
    bars: Sequence[Bar] = ()
    shape: Shape = Shape.ROUNDED
    tone: Tone = Tone.PLAIN


@dataclass(frozen=True, slots=True)
class Edge:
    tail: Hashable
    head: Hashable
    label: str = ""
    dashed: bool = False


@dataclass(frozen=True, slots=True)
class Graph:
    """Edges run in `direction`. With `ordered`, those that leave a vertex keep their order, as in a tree."""

    vertices: Sequence[Vertex]
    edges: Sequence[Edge]
    caption: str = ""
    direction: Literal["TB", "BT", "LR", "RL"] = "TB"
    ordered: bool = False

    def dot(self) -> str:
        with self._graphviz() as graph:
            return str(graph.to_string())

    def svg(self) -> str:
        if len(self.vertices) > MAX_VERTICES or len(self.edges) > MAX_EDGES:
            message = (
                f"a picture may have {MAX_VERTICES} nodes and {MAX_EDGES} arcs, and this has "
                f"{len(self.vertices)} and {len(self.edges)}; draw a part of it, or ask for DOT"
            )
            raise error(Reason.TOO_LARGE, message)
        with self._graphviz() as graph, _without_stderr():
            document: str = graph.draw(format="svg", prog="dot").decode()
        # Without its prologue the picture can also sit inside a web page.
        return document[document.index("<svg") :]

    def _graphviz(self) -> Any:
        import pygraphviz

        # Arcs beyond those of a tree cross each other, and need room between the rows.
        gap = round(0.4 + min(max(len(self.edges) - len(self.vertices), 0), 200) / 100, 2)
        graph = pygraphviz.AGraph(name="thence", directed=True, strict=False)
        graph.graph_attr.update(
            _FONT, rankdir=self.direction, nodesep=0.3, ranksep=gap, pad=0.15, fontsize=11
        )
        graph.node_attr.update(_FONT, fontsize=12, margin="0.1,0.05", height=0.4, penwidth=1.2)
        graph.edge_attr.update(_FONT, fontsize=10, color="#7b8794", arrowsize=0.7)
        if self.caption:
            graph.graph_attr["label"] = f"<{_text(self.caption, 100)}>"
        if self.ordered:
            graph.graph_attr["ordering"] = "out"
        if len(self.edges) > _QUICK_LAYOUT_FROM:
            graph.graph_attr.update(nslimit=1, mclimit=0.2, splines="line")
        names = {vertex.key: f"n{index}" for index, vertex in enumerate(self.vertices)}
        for vertex in self.vertices:
            budget.check()
            (shape, style), (fill, outline) = vertex.shape.value, vertex.tone.value
            look = {"shape": shape, "style": style, "fillcolor": fill, "color": outline}
            graph.add_node(names[vertex.key], label=_label(vertex), **look)
        for edge in self.edges:
            look = {"style": "dashed"} if edge.dashed else {}
            if edge.label:
                look["label"] = f"< {_text(edge.label)} >"
            graph.add_edge(names[edge.tail], names[edge.head], **look)
        return graph


@contextmanager
def _without_stderr() -> Iterator[None]:
    """Graphviz's own copy of Fontconfig prints warnings about the system's newer settings."""
    kept = os.dup(2)
    try:
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


def _label(vertex: Vertex) -> str:
    title = f"<B>{_text(vertex.title)}</B>" if vertex.bars else _text(vertex.title)
    lines = [title, *(_small(detail, _FAINT) for detail in vertex.details)]
    span = ' COLSPAN="3"' if vertex.bars else ""
    rows = [f"<TD{span}>{line}</TD>" for line in lines]
    rows += [_bar(bar, vertex.tone.value[1]) for bar in vertex.bars]
    body = "".join(f"<TR>{row}</TR>" for row in rows)
    return f'<<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="1">{body}</TABLE>>'


def _bar(bar: Bar, colour: str) -> str:
    filled = round(min(max(bar.fraction, 0), 1) * _BAR_POINTS)
    parts = "".join(
        f'<TD FIXEDSIZE="TRUE" WIDTH="{width}" HEIGHT="8" BGCOLOR="{fill}"></TD>'
        for width, fill in ((filled, colour), (_BAR_POINTS - filled, "#dde3ea"))
        if width
    )
    # Under a wide title, a table that may stretch pulls the two parts of a bar apart.
    whole = f'FIXEDSIZE="TRUE" WIDTH="{_BAR_POINTS}" HEIGHT="8"'
    return (
        f'<TD ALIGN="LEFT">{_small(bar.label + " ")}</TD>'
        f'<TD><TABLE {whole} BORDER="0" CELLSPACING="0" CELLPADDING="0"><TR>{parts}</TR></TABLE></TD>'
        f'<TD ALIGN="RIGHT">{_small(" " + bar.figure)}</TD>'
    )


def _small(text: str, colour: str = _FONT["fontcolor"]) -> str:
    return f'<FONT POINT-SIZE="10" COLOR="{colour}">{_text(text)}</FONT>'


def _text(text: str, columns: int = _WRAP_COLUMNS) -> str:
    """Wrapped and escaped for an HTML-like label, where an empty element would be a syntax error."""
    if len(text) > _MAX_TEXT:
        text = text[:_MAX_TEXT] + "…"
    lines = []
    for line in text.splitlines() or [""]:
        line = "".join(character if character.isprintable() else " " for character in line)
        lines += (textwrap.wrap(line, columns) if len(line) > columns else [line]) or [""]
    # Graphviz replaces \N, \G and the like even in these labels.
    return "<BR/>".join(html.escape(line or " ").replace("\\", "\\\\") for line in lines)
