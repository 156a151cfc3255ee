"""Textbook examples, through gRPC."""

import math

import pytest
from pytest import approx

GRADES = {"A": "1/2", "B": "mu", "C": "2*mu", "D": "1/2 - 3*mu"}
COINS = {"first": (0.5, {"H": "a", "T": "1-a"}), "second": (0.5, {"H": "b", "T": "1-b"})}
RUNS = [{"H": heads, "T": 10 - heads} for heads in (5, 9, 8, 4, 7)]


def test_grades(kb):
    counts = {"A": 14, "B": 6, "C": 9, "D": 10}
    fit = kb.fit(GRADES, counts)
    expected = 14 * math.log(0.5) + 6 * math.log(0.1) + 19 * math.log(0.2)
    assert (fit["mu"], fit.log_likelihood) == approx((0.1, expected), abs=1e-10)
    assert kb.log_likelihood(GRADES, counts, at={"mu": 0.1}) == approx(expected)


def test_grades_with_a_and_b_counted_together(kb):
    fit = kb.fit(GRADES, {("A", "B"): 20, "C": 10, "D": 10}, start={"mu": 0}, name="grades")
    assert [step["mu"] for step in fit.steps[:4]] == approx([0, 0.0833333, 0.09375, 0.0946970], abs=5e-8)
    assert fit.converged and fit["mu"] == approx(0.0947882, abs=5e-8)
    assert fit.expected_counts["B"] == approx(3.187293, abs=5e-7)
    assert kb.network("grades").posterior()["Outcome"]["C"] == approx(2 * fit["mu"])


def test_twins(kb):
    model = {"MM": "θ p", "FF": "θ(1−p)", "mm": "(1−θ)q²", "ff": "(1−θ)(1−q)²", "mf": "2(1−θ)q(1−q)"}
    fit = kb.fit(model, dict(zip(model, [30, 20, 35, 25, 40], strict=True)))
    assert fit.parameters == approx({"θ": 1 / 3, "p": 0.6, "q": 0.55}, abs=1e-10)


def test_two_coins(kb):
    fit = kb.fit(COINS, RUNS, start={"a": 0.6, "b": 0.5})
    assert fit.steps[1] == approx({"a": 0.713012, "b": 0.581339}, abs=5e-7)
    assert fit.parameters == approx({"a": 0.796789, "b": 0.519583}, abs=5e-7)
    assert sorted(kb.fit(COINS, RUNS).parameters.values()) == approx([0.519583, 0.796789], abs=5e-7)


def test_two_coins_when_each_run_names_its_coin(kb):
    named = list(zip(["second", "first", "first", "second", "first"], RUNS, strict=True))
    assert kb.fit(COINS, named).parameters == approx({"a": 0.8, "b": 0.45})


def test_bags(kb):
    priors = [0.1, 0.2, 0.4, 0.2, 0.1]
    bags = {f"h{n + 1}": (prior, {"lime": n / 4, "cherry": 1 - n / 4}) for n, prior in enumerate(priors)}
    result = kb.weigh_hypotheses(bags, ["lime"] * 3, name="bags")
    assert list(result.posterior.values()) == approx(
        [0, 0.0131579, 0.2105263, 0.3552632, 0.4210526], abs=5e-8
    )
    assert result.maximum_a_posteriori == result.maximum_likelihood == "h5"
    assert result.prediction["lime"] == approx(0.7960526, abs=5e-8)
    assert kb.network("bags").posterior(["Outcome"])["Outcome"]["lime"] == approx(0.7960526, abs=5e-8)
    once = kb.weigh_hypotheses(bags, {"lime": 1})
    assert (once.maximum_a_posteriori, once.maximum_likelihood) == ("h3", "h5")
    assert kb.weigh_hypotheses(bags, {"lime": 75e4, "cherry": 25e4}).posterior["h4"] == approx(1)


@pytest.fixture
def tennis(shared_data):
    return shared_data / "tables" / "weather-nominal.csv"


def test_tennis_by_naive_bayes(kb, tennis):
    kb.learn_naive_bayes("tennis", tennis, target="play", smoothing=0)
    some = {"outlook": "sunny", "temperature": "cool"}
    cases = [some | {"humidity": "high", "windy": "TRUE"}, some]
    expected = approx([0.7954173, 0.4736842], abs=5e-8)
    assert [
        kb.network("tennis").posterior(["play"], evidence=case)["play"]["no"] for case in cases
    ] == expected
    labels = kb.classify("tennis", cases, probabilities=True)
    assert labels == ["no", "yes"] and [row["no"] for row in labels.probabilities] == expected


@pytest.mark.parametrize("pruning", ["none", "pessimistic"])
def test_tennis_by_tree(kb, tennis, pruning):
    assert kb.learn_tree("tennis", tennis, target="play", pruning=pruning).leaves == 5
    roots = {
        row["C"] for row in kb.ask("clause(tennis_rule(_,_,_), B), (B = (G,_) -> true ; G = B), arg(2,G,C)")
    }
    assert roots == {"outlook"}
    assert kb.evaluate("tennis", tennis).accuracy == 1
