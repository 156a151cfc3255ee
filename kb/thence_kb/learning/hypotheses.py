"""Bayesian learning over a finite set of hypotheses, each a distribution of independent outcomes.

P(h | data) ∝ P(h) Π P(outcome | h), and the prediction is Σ P(next | h) P(h | data).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from thence.errors import Reason, error
from thence_kb import budget
from thence_kb.learning.options import check_range
from thence_kb.learning.outcomes import Sample, Tally, log_sum, outcome_network
from thence_kb.networks.model import Floats, Model


@dataclass(frozen=True, slots=True)
class Hypothesis:
    name: str
    prior: float  # a weight: the priors need not sum to 1
    outcomes: Mapping[str, float]  # one that is left out has probability 0


@dataclass(frozen=True, slots=True)
class Weighing:
    hypotheses: list[str]
    outcomes: list[str]
    table: Floats  # [hypothesis, outcome]
    log_likelihoods: Floats
    posterior: Floats
    log_evidence: float

    @property
    def maximum_likelihood(self) -> str:
        return self.hypotheses[self.log_likelihoods.argmax()]

    @property
    def maximum_a_posteriori(self) -> str:
        return self.hypotheses[self.posterior.argmax()]

    @property
    def prediction(self) -> Floats:
        return self.posterior @ self.table

    def network(self, name: str) -> Model:
        return outcome_network(name, "Hypothesis", self.hypotheses, self.posterior, self.outcomes, self.table)


def weigh(hypotheses: Sequence[Hypothesis], observed: Sample) -> Weighing:
    names = [hypothesis.name for hypothesis in hypotheses]
    outcomes = list(dict.fromkeys(outcome for hypothesis in hypotheses for outcome in hypothesis.outcomes))
    budget.reserve(24 * len(names) * len(outcomes), "these hypotheses", "use fewer")
    for hypothesis in hypotheses:
        _check(hypothesis)
    priors = np.array([hypothesis.prior for hypothesis in hypotheses])
    if not priors.any() or len(set(names)) < len(names):
        raise error(Reason.INVALID_MODEL, "give hypotheses with distinct names, and one with a prior above 0")
    table = np.array([[each.outcomes.get(outcome, 0.0) for outcome in outcomes] for each in hypotheses])
    table /= table.sum(axis=1, keepdims=True)
    log_likelihoods = Tally(outcomes, [observed]).log_likelihoods(table)[0]
    with np.errstate(divide="ignore"):
        joint = log_likelihoods + np.log(priors / priors.sum())
    log_evidence = float(log_sum(joint))
    if log_evidence == -np.inf:
        raise error(
            Reason.IMPOSSIBLE_EVIDENCE, "no hypothesis with a prior above 0 allows these observations"
        )
    return Weighing(names, outcomes, table, log_likelihoods, np.exp(joint - log_evidence), log_evidence)


def _check(hypothesis: Hypothesis) -> None:
    check_range(f"the prior of {hypothesis.name}", hypothesis.prior, 0, 1e300)
    for outcome, probability in hypothesis.outcomes.items():
        check_range(f"the probability of {outcome} under {hypothesis.name}", probability, 0, 1)
    if abs((total := sum(hypothesis.outcomes.values())) - 1) > 1e-3 + 1e-12:
        raise error(
            Reason.INVALID_MODEL, f"the probabilities under {hypothesis.name} sum to {total:.6g}, not 1"
        )
