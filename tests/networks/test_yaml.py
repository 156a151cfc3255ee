import pytest

import thence
from tests.networks.models import read, table_of
from thence_kb.networks.joint import joint_table
from thence_kb.networks.model import Role

PARENTS = """\
nodes:
  A: {table: {yes: 0.5, no: 0.5}}
  B: {table: {0: 0.5, 1: 0.5}}
  C:
"""


def with_child(*lines):
    return read("m.yaml", PARENTS + "".join(f"    {line}\n" for line in lines))


def with_rows(*rows):
    return with_child("states: [on, off]", "parents: [A, B]", "table:", *(f"  {row}" for row in rows))


def test_labels_stay_as_written():
    model = read(
        "m.yaml", "nodes: {no: {states: [yes, No, 1, 01, 1.0, null, ~, 2024-01-01], table: uniform}}"
    )
    assert model.nodes["no"].states == ("yes", "No", "1", "01", "1.0", "null", "~", "2024-01-01")
    assert table_of(model, "no") == [0.125] * 8


@pytest.mark.parametrize(
    "rows",
    [
        ["yes, 0: [0.25, 0.75]", "yes, 1: [1, 0]", "no, 0: [0, 1]", "no, 1: [0, 1]"],
        ["no,1: off", "no,0: off", "[yes, 1]: on", "yes , 0: 1/4, 3/4"],
        ["yes:", "  0: {on: 25%}", "  1: {off: 0}", "no: {0: &row [0, 1], 1: *row}"],
    ],
)
def test_ways_to_write_rows(rows):
    assert table_of(with_rows(*rows), "C") == [[[0.25, 0.75], [1, 0]], [[0, 1], [0, 1]]]


def test_otherwise_fills_the_rest():
    model = with_child("States: on, off", "parents: A, B", "table: {'yes, 1': on}", "otherwise: off")
    assert table_of(model, "C") == [[[0, 1], [1, 0]], [[0, 1], [0, 1]]]


def test_rounding_is_normalised_away():
    assert table_of(with_child("states: [a, b, c]", "table: [0.33, 0.33, 0.33]"), "C") == pytest.approx(
        [1 / 3] * 3
    )


def test_noisy_or_finds_each_parents_active_state():
    model = with_child("states: [yes, no]", "noisy-or: {A: 0.8, B: 0.5}", "leak: 0.1")
    assert [[row[1] for row in rows] for rows in table_of(model, "C")] == [[0.18, 0.09], [0.9, 0.45]]


def test_noisy_max_takes_the_strongest_cause():
    model = with_child("states: [high, mild, none]", "noisy_max: {A: [0.5, 0, 0.5], B: {0: mild}}")
    assert table_of(model, "C") == [[[0.5, 0.5, 0], [0.5, 0, 0.5]], [[0, 1, 0], [0, 0, 1]]]


def test_cuts_name_their_states():
    node = with_child("cuts: [18, 65.5]", "table: uniform").nodes["C"]
    assert (node.states, node.cuts) == (("up to 18", "18 to 65.5", "over 65.5"), (18, 65.5))


def test_a_diagram():
    text = """
    nodes:
      Pay: {parents: [Buy], utility: {yes: -3, no: 0}}
      Buy: {options: [yes, no]}
      Look: {options: [yes, no]}
    decision_order: [Look, Buy]
    """
    model = read("m.yaml", text)
    assert [node.role for node in model.nodes.values()] == [Role.UTILITY, Role.DECISION, Role.DECISION]
    assert (table_of(model, "Pay"), model.decision_order) == ([-3, 0], ("Look", "Buy"))


def test_a_joint_table():
    model = read("m.yaml", "variables: {A: [0, 1], B: [0, 1]}\njoint: {1: {0: 0.25, 1: 0.75}}\notherwise: 0")
    assert model.is_joint
    assert joint_table(model).tolist() == [[0, 0], [0.25, 0.75]]


GOOD_ROWS = ["yes, 0: on", "yes, 1: on", "no, 0: on"]


@pytest.mark.parametrize(
    ("row", "line", "message"),
    [
        ("", 4, "the row of C for A=no, B=1 is missing"),
        ("no, 1: [0.5, 0.4]", 11, "the row of C for A=no, B=1 sums to 0.9, not 1"),
        ("no, 1: [0, 0]", 11, "sums to 0, not 1"),
        ("no, 1: [1.5, -0.5]", 11, "has a negative entry, -0.5"),
        ("no, 1: [nan, 1]", 11, "not a finite number"),
        ("no, 1: [0.5, 0.25, 0.25]", 11, "a row of C has 3 numbers and needs 2"),
        ("no, 1: [0,5, 0,5]", 11, "a row of C has 4 numbers and needs 2"),
        ("no, 1: 0.5", 11, "needs a list of 2 probabilities, or one of its states"),
        ("no, 1: [half, 0.5]", 11, "expected a number but found 'half'"),
        ("no, 1: of", 11, "unknown state of C: 'of'; did you mean 'off'"),
        ("noo, 1: on", 11, "unknown state of A: 'noo'; did you mean 'no'"),
        ("no, 0: on", 11, r"the row \(no, 0\) of C is given twice"),
        ("no, 1, 1: on", 11, "needs one state for each parent: A, B"),
        ("no: [0.5, 0.5]", 11, "label each row of C with the state of B"),
        ("no, 1: [0.5, 0.5", 12, "not YAML"),
    ],
)
def test_a_faulty_row_is_named_with_its_line(row, line, message):
    with pytest.raises(thence.InvalidInput, match=message) as caught:
        with_rows(*GOOD_ROWS, row)
    assert caught.value.position[:2] == ("m.yaml", line)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["states: [a]", "tabel: [1]"], "unknown key of C: 'tabel'; did you mean 'table'"),
        (["states: [a]"], "C needs one of: table, noisy_or"),
        (["table: [1]"], "C has no states"),
        (["states: [a, a]", "table: uniform"], "C has the state a twice"),
        (["states: [a]", "table: a", "table: a"], "C has 'table' twice"),
        (["states: [a]", "table: a", "leak: 0"], "C has 'table', so it cannot have 'leak'"),
        (["options: [a]", "parents: [Z]"], "unknown parent of C: 'Z'"),
        (["options: [a]", "parents: [C]"], "cycle: C → C"),
        (["cuts: [2, 1]", "table: uniform"], "must be finite and increasing"),
        (["states: [no, yes]", "noisy_or: {A: 0.5}"], "so that no comes last"),
        (["states: [yes, no]", "noisy_or: {A: 1.5}"], "not from 0 to 1"),
        (["parents: [A]", "utility: {yes: 1}"], "the row of C for A=no is missing"),
    ],
)
def test_a_faulty_node_is_named(lines, message):
    with pytest.raises(thence.InvalidInput, match=message) as caught:
        with_child(*lines)
    assert caught.value.position.line >= 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "found 0 YAML documents"),
        ("nodes:", "has no nodes"),
        ("nodes: {A: {options: [a]}, A: {options: [b]}}", "A is defined twice"),
        ("nodes: {A: {options: [a], parents: B}, B: {options: [b], parents: A}}", "cycle: A → B → A"),
        (
            "nodes: {A: {options: [a]}, B: {options: [b], parents: A}}\ndecision_order: B, A",
            "puts B before A",
        ),
        ("nodes: {A: {options: [a]}, B: {options: [b]}}\ndecision_order: [B]", "name each decision once"),
        (
            "nodes: {A: {table: {lo: 1, hi: 0}}, B: {states: [y, n], noisy_or: {A: 1}}}",
            "in which of its states A",
        ),
        ("variables: {A: [0, 1]}\njoint: {0: 0.5}", "for A=1 is missing"),
        ("variables: {A: [0, 1]}\njoint: {0: 0.5, 1: 0.4}", "the joint table sums to 0.9"),
        ("nodes: &self {A: *self}", "unknown anchor"),
        pytest.param("[" * 500, "nested more than 100 deep", id="deep"),
    ],
)
def test_a_faulty_network_is_refused(text, message):
    with pytest.raises(thence.Error, match=message):
        read("m.yaml", text)


def test_a_vast_table_is_refused_before_it_is_made():
    parents = [f"P{index}" for index in range(50)]
    nodes = [f"  {name}: {{options: [a, b]}}" for name in parents]
    child = f"  C: {{states: [a, b], parents: [{', '.join(parents)}], table: {{}}, otherwise: a}}"
    with pytest.raises(thence.LimitExceeded, match="the table of C needs"):
        read("m.yaml", "\n".join(["nodes:", *nodes, child]))
