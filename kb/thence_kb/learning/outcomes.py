"""Counts of independent outcomes, some of which may have been counted together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from thence.errors import Reason, unknown
from thence_kb import budget
from thence_kb.learning.options import check_range
from thence_kb.networks.build import build_model
from thence_kb.networks.model import Floats, Model, Node


@dataclass(frozen=True, slots=True)
class Sample:
    """Draws from one distribution. Each count is of draws known only to be one of its outcomes."""

    counts: Sequence[tuple[Sequence[str], float]]
    component: str = ""  # which distribution, if that is known


class Tally:
    """`counts[sample, group]`, where `members[group, outcome]` is 1 for a group's outcomes."""

    def __init__(self, outcomes: Sequence[str], samples: Sequence[Sample]) -> None:
        places = {outcome: at for at, outcome in enumerate(outcomes)}
        groups = list(dict.fromkeys(tuple(group) for sample in samples for group, _ in sample.counts))
        budget.reserve(32 * len(groups) * (len(samples) + len(outcomes)), "these counts", "use fewer samples")
        self.members = np.zeros((len(groups), len(outcomes)))
        for at, group in enumerate(groups):
            for outcome in group or [""]:
                if outcome not in places:
                    raise unknown(Reason.UNKNOWN_STATE, "outcome", outcome, outcomes)
                self.members[at, places[outcome]] = 1
        numbers = {group: at for at, group in enumerate(groups)}
        self.counts = np.zeros((len(samples), len(groups)))
        for at, sample in enumerate(samples):
            for named, count in sample.counts:
                check_range(f"the count of {' or '.join(named)}", count, 0, 1e15)
                self.counts[at, numbers[tuple(named)]] += count

    def log_likelihoods(self, table: Floats) -> Floats:
        """[sample, distribution], from [distribution, outcome]. They are of the draws in one order."""
        chances = self.members @ table.T
        logs = self.counts @ np.log(np.where(chances > 0, chances, 1))
        return np.where(self.counts @ (chances <= 0) > 0, -np.inf, logs)

    def shared_out(self, table: Floats, shares: Floats) -> Floats:
        """Expected counts [distribution, outcome], given each sample's share in each distribution."""
        table = np.maximum(table, 1e-200)  # so that a group with no probability is divided evenly
        return table * (((shares.T @ self.counts) / (table @ self.members.T)) @ self.members)


def log_sum(logs: Floats) -> Floats:
    sums: Floats = np.logaddexp.reduce(logs, axis=-1)
    return sums


def outcome_network(
    name: str, cause: str, causes: Sequence[str], weights: Floats, outcomes: Sequence[str], table: Floats
) -> Model:
    """The next draw as a variable named Outcome. Its parent, if there is a choice, is the distribution."""
    if len(causes) == 1:
        return build_model(name, [Node("Outcome", tuple(outcomes), (), table)])
    nodes = [Node(cause, tuple(causes), (), weights), Node("Outcome", tuple(outcomes), (cause,), table)]
    return build_model(name, nodes)
