from xml.etree import ElementTree

import pytest
from hypothesis import given, settings

import thence
from tests.networks.models import names, read
from thence_kb.drawing import MAX_VERTICES, Bar, Edge, Graph, Vertex
from thence_kb.networks.picture import Annotations, picture

DIAGRAM = """
nodes:
  Weather: {table: {sun: 0.7, rain: 0.3}, title: Tomorrow's weather}
  Forecast: {states: [good, bad], parents: Weather, table: {sun: good, rain: bad}}
  Umbrella: {options: [leave, take], parents: Forecast}
  Comfort: {parents: [Umbrella], utility: {leave: 1, take: 0}}
"""


def texts(svg):
    return [element.text.strip() for element in ElementTree.fromstring(svg).findall(".//{*}text")]


@settings(max_examples=80, derandomize=True, deadline=None)
@given(names)
def test_any_text_stays_text(text):
    vertex = Vertex(1, text, [text], [Bar(text, 0.5, text)])
    shown = "".join(texts(Graph([vertex, Vertex(2, text)], [Edge(1, 2, text)], caption=text).svg()))
    assert "".join(shown.split()) == "".join(c for c in text if c.isprintable() and c != " ") * 7


def test_markup_makes_no_elements():
    svg = Graph([Vertex(1, '<IMG SRC="x"/><script>1</script>')], []).svg()
    assert texts(svg) == ['<IMG SRC="x"/><script>1</script>']
    assert "<script" not in svg


def test_too_large_a_graph_is_only_dot():
    graph = Graph([Vertex(index, "x") for index in range(MAX_VERTICES + 1)], [])
    assert f"n{MAX_VERTICES}" in graph.dot()
    with pytest.raises(thence.LimitExceeded, match="draw a part of it"):
        graph.svg()


def test_a_diagram_has_the_usual_shapes():
    graph = picture(read("m.yaml", DIAGRAM), Annotations())
    assert [vertex.shape.name for vertex in graph.vertices] == ["OVAL", "OVAL", "BOX", "DIAMOND"]
    assert [edge.head for edge in graph.edges if edge.dashed] == ["Umbrella"]
    assert "Tomorrow's weather" in texts(graph.svg())


def test_findings_are_marked():
    annotations = Annotations({"Weather": {"sun": 0.99999, "rain": 0.00001}}, intervened={"Forecast": "bad"})
    graph = picture(read("m.yaml", DIAGRAM), annotations)
    assert {">99.9%", "<0.1%", "set to bad"} <= set(texts(graph.svg()))
    assert "Forecast" not in [edge.head for edge in graph.edges]


def test_unlikely_states_share_a_bar():
    posterior = {str(state): state / 45 for state in range(10)}
    [weather, *_] = picture(read("m.yaml", DIAGRAM), Annotations({"Weather": posterior})).vertices
    assert [bar.label for bar in weather.bars] == [*"3456789", "3 others"]
    assert sum(bar.fraction for bar in weather.bars) == pytest.approx(1)


def test_a_part_is_a_node_with_its_parents_and_children():
    graph = picture(read("m.yaml", DIAGRAM), Annotations(), around=["Forecast"])
    assert [vertex.title for vertex in graph.vertices] == ["Weather", "Forecast", "Umbrella"]


def test_a_bar_stays_whole_under_a_wide_title():
    svg = Graph([Vertex(1, "a long title " * 3, [], [Bar("x", 0.5, "50%")])], []).svg()
    *_, filled, rest = (
        [float(point.partition(",")[0]) for point in polygon.get("points").split()]
        for polygon in ElementTree.fromstring(svg).findall(".//{*}polygon")
    )
    assert max(filled) == pytest.approx(min(rest))
