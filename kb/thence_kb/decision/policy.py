"""What to do at one decision, for each combination of the things that matter to it."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from thence_kb.bayes.factors.graph import Floats, Ints
from thence_kb.decision.graph import Scope
from thence_kb.decision.plan import Plan, Review


class Rule(NamedTuple):
    """One row of a policy."""

    given: dict[str, str]
    best: str | None  # None if there is nothing to choose, because no strategy leads here
    ties: tuple[str, ...]  # the other options that are as good
    probability: float  # of getting here when the policies are followed
    utilities: dict[str, float]  # of each option, in total; empty if the row is unreachable

    @property
    def is_reachable(self) -> bool:
        return self.probability > 0


@dataclass(frozen=True, eq=False)
class Policy:
    """Rows run through the states of `observes` with the last changing fastest. `Rule` explains the columns."""

    decision: str
    options: tuple[str, ...]
    observes: Mapping[str, tuple[str, ...]]
    choices: Ints  # of each row, or -1
    is_best: NDArray[np.bool_]  # rows by options
    probabilities: Floats
    utilities: Floats  # rows by options, and 0 in unreachable rows

    def __len__(self) -> int:
        return len(self.choices)

    def __iter__(self) -> Iterator[Rule]:
        for row, states in enumerate(itertools.product(*self.observes.values())):
            choice, probability = self.choices[row], float(self.probabilities[row])
            yield Rule(
                dict(zip(self.observes, states, strict=True)),
                self.options[choice] if choice >= 0 else None,
                tuple(self.options[other] for other in np.flatnonzero(self.is_best[row]) if other != choice),
                probability,
                dict(zip(self.options, self.utilities[row].tolist(), strict=True)) if probability else {},
            )


def read_policy(plan: Plan, decision: int, review: Review, scope: Scope) -> Policy:
    """The policy over `scope`. A plan for any evidence may look at more, which changes no choice."""
    lowered, count = plan.lowered, plan.graph.sizes[decision]
    idle = tuple(axis for axis, variable in enumerate(plan.scopes[decision]) if variable not in scope)
    taken = (review.weighed.weights * review.policy).sum(idle).reshape(-1, count)
    is_possible = taken.any(axis=1)
    merits = review.weighed.summed(idle).utilities.reshape(-1, count)
    chosen = merits[np.arange(len(merits)), taken.argmax(axis=1), None]
    weights, utilities = (table.reshape(-1, count) for table in review.final.summed(idle))
    return Policy(
        plan.graph.names[decision],
        lowered.states(decision),
        {plan.graph.names[variable]: lowered.states(variable) for variable in scope},
        np.where(is_possible, taken.argmax(axis=1), -1),
        (merits >= chosen - lowered.tolerance(chosen)) & is_possible[:, None],
        weights[:, 0] / weights[:, 0].sum(),
        utilities,
    )
