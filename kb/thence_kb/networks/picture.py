"""A network as a picture: ovals or bars for chance, boxes for decisions, diamonds for utilities."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from thence.errors import Reason, unknown
from thence_kb.drawing import Bar, Edge, Graph, Shape, Tone, Vertex
from thence_kb.networks.model import Model, Node, Role

MAX_BARS = 8


@dataclass(frozen=True, slots=True)
class Annotations:
    """What to show on the nodes, by name."""

    posteriors: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    observed: Mapping[str, str] = field(default_factory=dict)
    intervened: Mapping[str, str] = field(default_factory=dict)
    weighted: Collection[str] = ()  # have likelihood evidence
    expected_utilities: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # by option
    caption: str = ""


def shown_nodes(model: Model, around: Collection[str]) -> list[str]:
    """Every node, or those in `around` with their parents and children."""
    chosen = set(around)
    for name in around:
        if name not in model.nodes:
            raise unknown(Reason.UNKNOWN_VARIABLE, "variable", name, model.nodes)
    parents = {parent for name in chosen for parent in model.nodes[name].parents}
    return [
        name
        for name, node in model.nodes.items()
        if not chosen or name in chosen or name in parents or not chosen.isdisjoint(node.parents)
    ]


def picture(model: Model, annotations: Annotations, around: Collection[str] = ()) -> Graph:
    """Arcs into a decision carry information and are dashed. An intervention cuts the arcs into its node."""
    nodes = {name: model.nodes[name] for name in shown_nodes(model, around)}
    edges = [
        Edge(parent, name, dashed=node.role is Role.DECISION)
        for name, node in nodes.items()
        for parent in node.parents
        if parent in nodes and name not in annotations.intervened
    ]
    caption = [annotations.caption, "A joint table: the arcs claim nothing" if model.is_joint else ""]
    return Graph(
        [_vertex(node, annotations) for node in nodes.values()], edges, "\n".join(filter(None, caption))
    )


def _vertex(node: Node, annotations: Annotations) -> Vertex:
    name = node.name
    details = [node.title] if node.title and node.title.replace(" ", "_") != name else []
    if node.role is Role.UTILITY:
        return Vertex(name, name, details, shape=Shape.DIAMOND, tone=Tone.VALUE)
    tone = Tone.RESULT if node.role is Role.DECISION else Tone.PLAIN
    if name in annotations.expected_utilities:
        bars, details = option_bars(annotations.expected_utilities[name]), [*details, "expected utility"]
    else:
        bars = probability_bars(annotations.posteriors.get(name, {}))
    if name in annotations.intervened:
        tone, bars, details = Tone.GIVEN, [], [*details, f"set to {annotations.intervened[name]}"]
    elif name in annotations.observed:
        verb = "chosen" if node.role is Role.DECISION else "observed"
        tone, bars, details = Tone.GIVEN, [], [*details, f"{verb}: {annotations.observed[name]}"]
    elif name in annotations.weighted:
        tone, details = Tone.GIVEN, [*details, "likelihood evidence"]
    shape = Shape.BOX if node.role is Role.DECISION else Shape.ROUNDED if bars else Shape.OVAL
    return Vertex(name, name, details, bars, shape, tone)


def probability_bars(posterior: Mapping[str, float]) -> list[Bar]:
    """The likeliest states in their own order, and one bar for the rest."""
    entries = list(posterior.items())
    if len(entries) > MAX_BARS:
        kept = set(sorted(posterior, key=posterior.__getitem__, reverse=True)[: MAX_BARS - 1])
        rest = sum(probability for state, probability in entries if state not in kept)
        entries = [entry for entry in entries if entry[0] in kept]
        entries.append((f"{len(posterior) - len(kept)} others", rest))
    return [Bar(state, probability, _percent(probability)) for state, probability in entries]


def _percent(probability: float) -> str:
    """Never rounds the merely unlikely to impossible, or the likely to certain."""
    if probability <= 0 or probability >= 1 - 1e-15:
        return f"{probability:.0%}"
    if probability < 0.0005:
        return "<0.1%"
    return ">99.9%" if probability >= 0.9995 else f"{probability:.1%}"


def option_bars(utilities: Mapping[str, float]) -> list[Bar]:
    """Utility has no natural zero, so the bars run from the worst option to the best."""
    worst, best = min(utilities.values()), max(utilities.values())
    return [
        Bar(option, (utility - worst) / (best - worst) if best > worst else 1, f"{utility:.5g}")
        for option, utility in utilities.items()
    ]
