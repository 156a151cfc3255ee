import asyncio
import gzip
import json

import numpy as np
import pandas
import pytest

import thence
from tests.networks.test_drawing import texts
from thence import Chance, Choice, NoisyMax, NoisyOr, Utility

YES_NO = ["yes", "no"]
UMBRELLA = [
    Chance("Weather", ["sun", "rain"], {"sun": 0.7}),
    Chance("Forecast", ["good", "bad"], np.array([[0.8, 0.2], [0.1, 0.9]]), parents=["Weather"]),
    Choice("Umbrella", ["leave", "take"]),
    Utility(
        "Comfort",
        {"leave": {"sun": 100}, ("take", "sun"): 20, ("take", "rain"): 70},
        parents=["Umbrella", "Weather"],
        otherwise=0,
    ),
]


@pytest.fixture(scope="module")
def kb(client, examples):
    kb = client.create("networks")
    kb.load(*(examples / name for name in ("burglary.bif", "umbrella.yaml", "fever.yaml", "lights.yaml")))
    yield kb
    client.drop(kb.name)


def as_yaml(kb, name):
    return kb.network(name).export().text()


def test_a_definition_is_an_ordinary_source(kb):
    before = kb.revision
    assert kb.define_network("typed", UMBRELLA).revision == before + 1
    assert "typed.yaml" in kb.sources()
    assert "typed" in kb.networks()
    assert "typed" not in kb.at(before).networks()
    assert as_yaml(kb, "typed") == as_yaml(kb, "umbrella")


def test_noisy_and_deterministic_nodes(kb):
    priors = {"Cold": 0.1, "Flu": 0.04, "Malaria": 0.001}
    effects = {"Cold": [0.02, 0.38, 0.6], "Flu": [0.5, 0.3, 0.2], "Malaria": {"yes": [0.8, 0.1, 0.1]}}
    rows = {"none": {"no": "no", "yes": [0.2, 0.8]}}
    nodes = [
        *(Chance(name, YES_NO, {"yes": prior}) for name, prior in priors.items()),
        NoisyOr("Cough", YES_NO, {"Cold": 0.7, "Flu": {"yes": 0.5}}, leak=0.02),
        NoisyMax("Fever", ["high", "mild", "none"], effects, leak=[0.001, 0.009, 0.99]),
        Chance("StayHome", YES_NO, rows, parents=["Fever", "Cough"], otherwise="yes"),
    ]
    kb.define_network("typed", nodes)
    assert as_yaml(kb, "typed") == as_yaml(kb, "fever")


def test_a_joint_table(kb):
    kb.define_joint("typed", {"Lights": [0, 1], "Home": [0, 1]}, {(0, 0): 0.3, (1, 1): 0.5}, otherwise=0.1)
    assert as_yaml(kb, "typed") == as_yaml(kb, "lights")
    assert kb.network("typed").describe().is_joint


def test_extending_adds_and_replaces_nodes_in_a_copy(kb):
    added = [Chance("Burglary", YES_NO, [0.5, 0.5]), Choice("Drive", YES_NO, parents="JohnCalls")]
    kb.define_network("typed", added, extending="burglary")
    nodes = kb.network("typed").describe(tables=True).nodes
    assert (len(nodes), nodes["Burglary"].table, nodes["Drive"].parents) == (6, [0.5, 0.5], ["JohnCalls"])
    assert kb.network("burglary").describe(tables=True).nodes["Burglary"].table == [0.001, 0.999]


@pytest.mark.parametrize("name", ["burglary", "umbrella", "fever"])
def test_a_description_defines_the_same_network(kb, name):
    kb.define_network("typed", kb.network(name).describe(tables=True).nodes.values())
    assert as_yaml(kb, "typed") == as_yaml(kb, name)


def test_a_description_without_tables(kb):
    description = kb.network("umbrella").describe()
    assert description.source == "umbrella.yaml"
    assert description.nodes["Forecast"] == Chance("Forecast", ["good", "bad"], parents=["Weather"], cuts=[])
    assert description.arcs == [("Weather", "Forecast"), ("Umbrella", "Comfort"), ("Weather", "Comfort")]


def test_a_large_network_comes_back_in_pages(kb):
    table = np.random.default_rng(0).dirichlet([1] * 300, 300)
    header = "BAYES 3 300 300 300 3 1 0 2 0 1 2 0 2"
    parts = [f"{part.size} {' '.join(map(str, part.flat))}" for part in (table[0], table, table)]
    kb.load(thence.Source.from_text("large.uai", "\n".join([header, *parts])))
    net = kb.network("large")
    assert net.describe(tables=True).nodes["2"].table["299"] == table[299].tolist()
    assert net.export("uai").text().split() == " ".join([header, *parts]).split()


A = Chance("A", YES_NO, [0.5, 0.5])


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([], "has no nodes"),
        ([A, A], "A is defined twice"),
        ([Chance("A", YES_NO, [0.5, 0.4])], "the table of A sums to 0.9"),
        ([Chance("A", YES_NO)], "the table of A is missing"),
        ([Chance("A", YES_NO, {"yse": 1})], "did you mean 'yes'"),
        ([A, Chance("B", YES_NO, {"yes": "no"}, parents=["A"])], "the row of B for A=no is missing"),
        ([A, Chance("B", YES_NO, {"yes": [1]}, parents=["A"])], "has 1 numbers and needs 2"),
        ([A, Chance("B", YES_NO, [1, 0], parents=["a"])], "did you mean 'A'"),
        ([A, NoisyOr("B", [False, True], {"A": 0.5})], "from the strongest"),
        ([Chance("A", YES_NO, ["x", "y"])], "bad argument"),
        (["A"], "a node is a Chance"),
    ],
)
def test_a_faulty_definition_changes_nothing(kb, nodes, message):
    before = kb.revision
    with pytest.raises(thence.InvalidInput, match=message):
        kb.define_network("faulty", nodes)
    assert kb.revision == before


@pytest.mark.parametrize("name", ["", "a/b", "burglary"])
def test_a_name_must_be_free_and_plain(kb, name):
    with pytest.raises((thence.InvalidInput, thence.AlreadyExists), match="name"):
        kb.define_network(name, [A])


@pytest.mark.parametrize("format", ["yaml", "xmlbif", "hugin", ".XDSL", "netica"])
def test_an_export_loads_back(kb, format):
    source = kb.network("umbrella").export(format)
    name = f"copy{source.extension[1:]}"
    kb.load(thence.Source(name + source.extension, source.content))
    assert as_yaml(kb, name) == as_yaml(kb, "umbrella")


def test_saving_zips_and_writes_companions(kb, tmp_path):
    kb.network("umbrella").save(tmp_path / "three.uai.gz")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["three.id", "three.pvo", "three.uai.gz"]
    assert gzip.decompress((tmp_path / "three.uai.gz").read_bytes()).startswith(b"ID\n")
    kb.load(tmp_path / "three.uai.gz")
    assert kb.network("three").describe().decision_order == ["2"]
    with pytest.raises(thence.Error, match="unknown network format: 'xdls'; did you mean 'xdsl'"):
        kb.network("umbrella").save(tmp_path / "three.xdls")


def test_a_drawing_shows_posteriors_and_evidence(kb):
    shown = texts(kb.network("burglary").draw({"JohnCalls": True, "MaryCalls": "yes"}).svg)
    assert {"28.4%", "71.6%", "observed: yes", "P(evidence) = 0.00208"} <= set(shown)


def test_a_drawing_of_a_diagram_shows_expected_utilities(kb):
    shown = texts(kb.network("umbrella").draw({"Forecast": "bad"}).svg)
    assert {"52.927", "34.146", "65.9%", "Expected utility 52.927, following the best policy"} <= set(shown)


def test_a_diagram_with_unordered_decisions_is_still_drawn(kb):
    kb.define_network("typed", [Choice("A", YES_NO), Choice("B", YES_NO), Utility("U", [1, 2], parents="A")])
    assert "order of the decisions" in kb.network("typed").draw().svg


def test_options_of_a_drawing(kb):
    net = kb.network("burglary")
    assert texts(net.draw(around="JohnCalls", bars=False).svg) == ["Alarm", "JohnCalls"]
    picture = net.draw(do={"Alarm": "no"}, likelihood={"Burglary": [3, 1]}, format="dot")
    assert not picture.svg
    assert "set to no" in picture.dot
    assert "likelihood evidence" in picture.dot
    with pytest.raises(thence.Error, match="did you mean 'Alarm'"):
        net.draw(around="Alarn")


def test_notebooks_show_a_network(kb):
    assert "Burglary" in texts(kb.network("burglary")._repr_svg_())
    assert kb.network("absent")._repr_svg_() is None


def test_asyncio(client, kb):
    async def main():
        async with thence.aio.connect(client.address) as other:
            net = (await other.kb(kb.name)).network("burglary")
            return net._repr_svg_(), (await net.export("bif")).name, len((await net.describe()).nodes)

    assert asyncio.run(main()) == (None, "burglary.bif", 5)


def test_commands_on_a_server(client, kb, cli, tmp_path):
    target = ["--server", client.address, "--kb", kb.name]
    assert "choose a network with --network: burglary" in cli("draw", *target).stderr
    assert cli("draw", *target, "-n", "burglary", "--dot").stdout.startswith("digraph")
    assert cli("convert", *target, "-n", "fever").stdout == as_yaml(kb, "fever")
    [described] = json.loads(cli("describe", *target, "-n", "umbrella", "--json").stdout)
    assert [node["kind"] for node in described["nodes"]] == ["chance", "chance", "decision", "utility"]
    assert cli("convert", *target, "-n", "umbrella", "-o", tmp_path / "u.xdsl").returncode == 0
    assert '<decision id="Umbrella">' in (tmp_path / "u.xdsl").read_text()


def test_drawing_a_file_needs_no_server(cli, examples, tmp_path):
    finished = cli("draw", examples / "burglary.bif", "-e", "Alarm=yes", "-o", tmp_path / "b.svg")
    assert (finished.returncode, finished.stderr) == (0, "")
    assert {"observed: yes", "90.0%"} <= set(texts((tmp_path / "b.svg").read_text()))


def test_a_series_goes_by_its_labels(kb):
    def defined(row):
        kb.define_network(
            "typed",
            [
                Chance("A", YES_NO, row({"no": 0.9, "yes": 0.1})),
                Chance("B", YES_NO, {"yes": row({"no": 0.3, "yes": 0.7}), "no": "no"}, parents=["A"]),
                NoisyMax(
                    "C", YES_NO, {"B": {"yes": row({"no": 0.2, "yes": 0.8})}}, leak=row({"no": 1, "yes": 0})
                ),
                Utility("U", row({("no", "no"): 9, ("yes", "no"): 1}), parents=["A", "B"], otherwise=0),
            ],
        )
        posterior = kb.network("typed").posterior("A", likelihood={"C": row({"no": 1, "yes": 4})})
        return as_yaml(kb, "typed"), posterior["A"]

    assert defined(pandas.Series) == defined(dict)


@pytest.mark.parametrize(
    ("node", "message"),
    [
        (Utility("U", np.ones((2, 3)), parents=["A", "D"]), r"is 2 × 3 and needs to be 3 \(A\) × 2 \(D\)"),
        (Utility("U", [[1, 2, 3], [4, 5, 6]], parents=["A", "D"]), "is 2 × 3"),
        (Chance("B", YES_NO, [[0.1], [0.9, 0.5, 0.5]], parents=["D"]), "differ in length"),
        (Chance("B", YES_NO, [{0.1, 0.9}, {0.2, 0.8}], parents=["D"]), "cannot hold a set"),
        (Chance("B", {"x", "y"}, [0.1, 0.9]), "a set has no order"),
    ],
)
def test_numbers_in_a_doubtful_order_are_refused(kb, node, message):
    given = [Chance("A", ["a", "b", "c"], [0.2, 0.3, 0.5]), Choice("D", YES_NO)]
    with pytest.raises(thence.Error, match=message):
        kb.define_network("typed", [*given, node])


def test_an_array_may_have_a_row_for_each_combination(kb):
    rows = [[0.1, 0.9], [0.2, 0.8], [0.3, 0.7], [0.4, 0.6]]
    kb.define_network("typed", [*UMBRELLA, Chance("Wet", YES_NO, rows, parents=["Weather", "Umbrella"])])
    assert kb.network("typed").describe(tables=True).nodes["Wet"].table["rain", "leave"] == rows[2]


def test_a_joint_table_takes_no_intervention(kb):
    with pytest.raises(thence.Error, match="does not say what causes what"):
        kb.network("lights").posterior("Home", do={"Lights": 0})
