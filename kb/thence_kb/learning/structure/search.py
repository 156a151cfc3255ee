"""Hill climbing over directed acyclic graphs, with a tabu list to walk off plateaus and small peaks."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from thence_kb.learning import progress
from thence_kb.learning.structure import kernels
from thence_kb.learning.structure.kernels import Bools
from thence_kb.learning.structure.scores import Scorer

_PATIENCE = 8  # moves without a new best graph
_LEAST_GAIN = 1e-6


@dataclass(frozen=True, slots=True)
class Constraints:
    """Arcs, here and below, are indexed [child, parent]."""

    required: Bools
    forbidden: Bools
    max_parents: int


def search(
    scorer: Scorer, constraints: Constraints, start: Bools, restarts: int, random: np.random.Generator
) -> tuple[Bools, float]:
    """The best graph found and its score. Each restart climbs from the best graph, shaken."""
    best = _Graph(scorer, constraints, start).climb()
    for restart in range(restarts):
        progress.report("search", restart, restarts, best[1])
        found = _Graph(scorer, constraints, _shaken(best[0], scorer, constraints, random)).climb()
        if found[1] > best[1] + _LEAST_GAIN:
            best = found
    return best


def parents_of(arcs: Bools) -> list[list[int]]:
    return [np.flatnonzero(row).tolist() for row in arcs]


def _shaken(arcs: Bools, scorer: Scorer, constraints: Constraints, random: np.random.Generator) -> Bools:
    """Make a few variables the cause, or the effect, of all their neighbours. That makes no cycle.

    Climbing is most often trapped by an early wrong guess at the direction of arcs.
    """
    arcs = arcs.copy()
    links = (arcs | arcs.T).sum(axis=1) + 0.01
    for centre in random.choice(len(arcs), random.integers(1, 5), p=links / links.sum()):
        facing = np.asarray if random.random() < 0.5 else np.transpose
        view, required, forbidden = facing(arcs), facing(constraints.required), facing(constraints.forbidden)
        if not required[:, centre].any():
            view[centre] |= view[:, centre] & ~forbidden[centre]
            view[:, centre] = False
    crowded = (arcs.sum(axis=1) > constraints.max_parents) | scorer.are_oversized(arcs)
    arcs[crowded] = constraints.required[crowded]
    return arcs


class _Graph:
    def __init__(self, scorer: Scorer, constraints: Constraints, arcs: Bools) -> None:
        self._scorer = scorer
        self._fixed = constraints.required | constraints.forbidden
        self._max_parents = constraints.max_parents
        self._arcs = arcs.copy()
        self._scores = np.empty(len(arcs))
        self._gains = np.empty(arcs.shape)
        for child in range(len(arcs)):
            self._rescore(child)

    def climb(self) -> tuple[Bools, float]:
        best = self._arcs.copy(), float(self._scores.sum())
        ancestors, frozen = np.zeros_like(self._arcs), np.zeros_like(self._arcs)
        tabu: deque[tuple[int, int]] = deque()
        moves = 0
        while len(tabu) < _PATIENCE:
            kernels.find_ancestors(self._arcs, ancestors)
            gain, child, parent, reverse = kernels.best_move(self._gains, self._arcs, ancestors, frozen)
            if gain == -np.inf:
                break
            self._toggle(child, parent)
            if reverse:
                self._toggle(parent, child)
            moves += 1
            score = float(self._scores.sum())
            progress.report("climbing", moves, 0, score)
            if score > best[1] + _LEAST_GAIN:
                best = self._arcs.copy(), score
                frozen[:] = False
                tabu.clear()
            else:
                frozen[child, parent] = frozen[parent, child] = True
                tabu.append((child, parent))
        return best

    def _toggle(self, child: int, parent: int) -> None:
        self._arcs[child, parent] ^= True
        self._rescore(child)

    def _rescore(self, child: int) -> None:
        parents = tuple(self._arcs[child].nonzero()[0].tolist())
        self._scores[child], self._gains[child] = self._scorer.around(child, parents)
        self._gains[child, self._fixed[child]] = -np.inf
        if len(parents) >= self._max_parents:
            self._gains[child, ~self._arcs[child]] = -np.inf
