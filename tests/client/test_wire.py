"""Terms and errors survive being messages."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

import thence
from thence import Compound, PartialList, Position, Reason, String, Var
from thence.errors import error
from thence.v1 import error_pb2, term_pb2
from thence.wire.errors import item_error_message, read_item_error, read_status, status_message
from thence.wire.terms import MAX_DEPTH, read_term, term_message

variables = st.builds(Var, st.sampled_from("XYZ"))
fractions = st.fractions().filter(lambda fraction: fraction.denominator > 1)
atomic = st.text() | st.integers() | st.floats(allow_nan=False) | fractions | st.builds(String, st.text())
terms = st.recursive(
    atomic | variables,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.builds(lambda name, args: Compound(name, *args), st.text(), st.lists(inner, max_size=3))
        | st.builds(PartialList, st.lists(inner, min_size=1, max_size=2), variables)
    ),
)


def sent(term):
    return read_term(term_pb2.Term.FromString(term_message(term).SerializeToString()))


def nested(term, depth):
    for level in range(depth):
        term = [level, term] if level % 2 else Compound("f", term, [level])
    return term


@given(terms, st.integers(0, 80))
def test_terms_come_back_the_same(term, depth):
    assert repr(sent(nested(term, depth))) == repr(nested(term, depth))


def test_huge_numbers():
    numbers = [7**20_000, -(2**63) - 1, Fraction(1, 3**20_000)]
    assert sent(numbers) == numbers


def test_the_limit_of_depth():
    term, depth = sent(nested("leaf", MAX_DEPTH)), 0
    while term != "leaf":
        term, depth = term[1] if isinstance(term, list) else term.args[0], depth + 1
    assert depth == MAX_DEPTH
    cycle = []
    cycle += [cycle, cycle]
    for bad in (nested("leaf", MAX_DEPTH + 2), cycle, None, {"a": 1}):
        with pytest.raises(thence.InvalidInput):
            term_message(bad)


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"part": 1},
        {"big_integer": "1e9"},
        {"rational": {"numerator": "1", "denominator": "0"}},
        {"deep": {}},
        {"deep": {"parts": [{"part": 0}]}},
        {"deep": {"parts": [{"list": {"items": [{"part": 1}, {"part": 1}]}}, {"atom": "a"}]}},
    ],
)
def test_malformed_terms_are_refused(fields):
    with pytest.raises(thence.InvalidInput):
        read_term(term_pb2.Term(**fields))


def test_the_protos_list_every_reason():
    names = {name.removeprefix("ERROR_REASON_") for name in error_pb2.ErrorReason.keys()}  # noqa: SIM118
    assert names == {"UNSPECIFIED", *Reason}


@pytest.mark.parametrize("position", [None, Position("a.pl"), Position("a.pl", 3, 7)])
def test_errors_come_back_the_same(position):
    for reason in Reason:
        fault = error(reason, "it broke: ∀", position, name="x")
        for copy in (
            read_status(status_message(fault).SerializeToString()),
            read_item_error(item_error_message(fault)),
        ):
            assert (type(copy), vars(copy)) == (type(fault), vars(fault))


def test_a_huge_error_fits_in_trailers():
    fault = error(Reason.SYNTAX_ERROR, "∀" * 10**6, Position("é" * 10**4, 1, 1), name="∃" * 10**6)
    assert status_message(fault).ByteSize() < 2500
