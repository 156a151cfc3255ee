"""Estimates against exact answers, and standard errors against the estimates' real spread."""

import math

import numpy as np
import pytest

from tests.bayes.models import grid, naive_bayes, noisy_or, random_findings, random_network
from thence.errors import Error


@pytest.mark.parametrize("seed", range(40))
def test_estimates_lie_within_their_errors(seed):
    net = random_network(seed)
    findings = random_findings(net, np.random.default_rng(seed))
    try:
        exact = net.posterior(**findings)
    except Error:
        with pytest.raises(Error, match="none of 20,000 samples"):
            net.estimate(samples=20_000, seed=seed, **findings)
        return
    estimate = net.estimate(samples=20_000, seed=seed, **findings)
    assert (
        abs(estimate.posterior.probabilities - exact.probabilities)
        <= 5 * estimate.errors.probabilities + 1e-12
    ).all()
    assert abs(estimate.log_evidence - exact.log_evidence) <= 5 * estimate.log_evidence_error + 1e-9
    assert not estimate.posterior.probabilities[exact.probabilities == 0].any()


def test_a_standard_error_is_the_spread_between_seeds():
    net = grid(3)
    runs = [
        net.estimate("g1_1", {"g2_2": "yes", "g1_2": "no"}, samples=2000, seed=seed) for seed in range(200)
    ]
    claimed = np.mean([run.errors["g1_1"]["yes"] for run in runs])
    assert np.std([run["g1_1"]["yes"] for run in runs]) == pytest.approx(claimed, rel=0.15)
    claimed = np.mean([run.log_evidence_error for run in runs])
    assert np.std([run.log_evidence for run in runs]) == pytest.approx(claimed, rel=0.15)


def test_the_samples_are_those_behind_the_estimate():
    net, evidence = noisy_or([0.02] * 50, [0.5] * 50, leak=0.01), {"effect": "yes"}
    estimate = net.estimate("c3", evidence, samples=5000)
    blocks = list(net.sample(5000, "c3", evidence, seed=estimate.seed))
    states = np.concatenate([block.states[0] for block in blocks])
    weights = np.exp(np.concatenate([block.log_weights for block in blocks]))
    assert len(weights) == 5000
    assert weights[states == 0].sum() / weights.sum() == pytest.approx(estimate["c3"]["yes"])
    assert weights.sum() ** 2 / (weights**2).sum() == pytest.approx(estimate.effective_samples)


def test_weights_survive_thousands_of_observations():
    evidence = {f"f{i}": ("yes", "no")[i % 2] for i in range(2000)}
    estimate = naive_bayes(2000).estimate("coin", evidence, samples=1000, seed=0)
    assert estimate["coin"]["yes"] == pytest.approx(0.5, abs=0.07)
    assert estimate.log_evidence == pytest.approx(1000 * math.log(0.09))


def test_a_state_never_drawn_is_not_claimed_to_be_impossible():
    estimate = noisy_or([1e-9], [0.5], leak=0).estimate(samples=1000, seed=0)
    assert estimate["c0"]["yes"] == 0 < estimate.errors["c0"]["yes"]
