import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import thence
from thence_kb.learning.em import EmOptions
from thence_kb.learning.outcomes import Sample
from thence_kb.learning.tied import calculus
from thence_kb.learning.tied.fitting import fit
from thence_kb.learning.tied.formula import parse
from thence_kb.learning.tied.model import Component, Setting, TiedModel


def fitted(outcomes, counts, **settings):
    model = TiedModel([Component(outcomes)], settings)
    return fit(model, [Sample([(tuple(group), count) for group, count in counts.items()])], EmOptions())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 - 2 - 3", -4),
        ("2^3^2", 512),
        ("-x**2 + 2^-1", -8.5),
        ("1/2x", 1.5),
        ("2x²(1 + lambda)", 54),
        ("exp(-x) * sqrt(4) + log(1e1)", 2 * math.exp(-3) + math.log(10)),
        ("(" * 900 + "x" + ")" * 900, 3),
    ],
)
def test_arithmetic(text, expected):
    assert calculus.value(parse(text, "A"), {"x": 3.0, "lambda": 2.0}) == approx(expected)


@pytest.mark.parametrize(("text", "column"), [("__import__('os')", 12), ("a.b", 2), ("1 +", 4), ("(a))", 4)])
def test_anything_else_is_a_syntax_error(text, column):
    with pytest.raises(thence.InvalidInput) as caught:
        parse(text, "A")
    assert (caught.value.reason, caught.value.position.column) == ("SYNTAX_ERROR", column)


def test_derivatives_match_differences():
    formula = parse("x^y * exp(-x y) / sqrt(1 + y²) - log(x) + 3", "A")

    def jet_at(point):
        return calculus.jet(
            formula, {n: calculus.Jet(point[i], np.eye(2)[i], 0.0) for i, n in enumerate("xy")}
        )

    point = np.array([0.7, 1.3])
    for axis, step in enumerate(np.eye(2) * 1e-6):
        above, below = jet_at(point + step), jet_at(point - step)
        assert jet_at(point).gradient[axis] == approx((above.value - below.value) / 2e-6)
        assert jet_at(point).hessian[axis] == approx((above.gradient - below.gradient) / 2e-6)


@settings(max_examples=25)
@given(st.lists(st.integers(0, 30), min_size=2, max_size=9).filter(any))
def test_free_probabilities_are_the_frequencies_even_on_the_edge(counts):
    names = "abcdefghi"[: len(counts)]
    outcomes = {name: name for name in names[:-1]} | {names[-1]: "-".join(["1", *names[:-1]])}
    result = fitted(outcomes, dict(zip(names, counts, strict=True)))
    assert result.table[0] == approx(np.array(counts) / sum(counts), abs=1e-7)


def test_a_beta_prior_and_bounds():
    coin = {"H": "p", "T": "1-p"}
    assert fitted(coin, {"H": 3}, p=Setting(alpha=2, beta=4)).run.parameters == approx([4 / 7])
    assert fitted(coin, {"H": 9, "T": 1}, p=Setting(high=0.6)).run.parameters == approx([0.6])
    odds = {"H": "1/(1+exp(-w))", "T": "1/(1+exp(w))"}
    assert fitted(odds, {"H": 1, "T": 9}, w=Setting(-20, 20)).run.parameters == approx([-math.log(9)])


def test_blood_groups_reach_the_top_of_a_grid_and_never_fall():
    genes = {"A": "p²", "a": "2p(1-p-q)", "B": "q²", "b": "2q(1-p-q)", "X": "2p q", "O": "(1-p-q)²"}
    result = fitted(genes, {"Aa": 186, "Bb": 38, "X": 13, "O": 284})
    p, q = np.meshgrid(np.linspace(0.001, 0.49, 400), np.linspace(0.001, 0.49, 400))
    r = 1 - p - q
    grid = 186 * np.log(p * p + 2 * p * r) + 38 * np.log(q * q + 2 * q * r) + 13 * np.log(2 * p * q)
    assert 0 <= result.run.log_likelihoods[-1] - (grid + 568 * np.log(r)).max() < 0.01
    assert all(after >= before - 1e-9 for before, after in pairwise(result.run.log_likelihoods))


@pytest.mark.parametrize(
    ("outcomes", "counts", "words"),
    [
        ({"H": "p", "T": "1-2p"}, {"H": 1}, "sum to 1"),
        ({"H": "p+1", "T": "-p"}, {"H": 1}, "negative"),
        ({"H": "p", "T": "1-p", "E": "0"}, {"E": 1}, "rules out"),
        ({"H": "p", "T": "1-p"}, {"X": 1}, "unknown outcome"),
        ({"H": "p", "T": "1-p"}, {"H": -1}, "count of H"),
        ({"H": "p", "T": "1-p"}, {}, "no counts"),
    ],
)
def test_faults_are_named(outcomes, counts, words):
    with pytest.raises(thence.InvalidInput, match=words):
        fitted(outcomes, counts)


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([*"pq0129.+-*/^()² '", "exp", "log", "1e999", "**"]), max_size=7).map("".join)
)
def test_noise_gets_only_clear_errors(text):
    try:
        result = fitted({"H": text, "T": f"1 - ({text})"}, {"H": 2, "T": 1})
    except thence.InvalidInput:
        return
    assert result.table.sum() == approx(1) and result.run.log_likelihoods[-1] <= math.log(4 / 27) + 1e-9
