"""Many worlds at once, one bit each: all of them when they are few, or a random sample."""

import math
import operator
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from thence.errors import Reason, error
from thence_kb import budget
from thence_kb.probabilistic.evaluation import evaluate
from thence_kb.probabilistic.formula import Floats, Formula

States = NDArray[np.integer]
Flags = NDArray[np.bool_]

# A batch of samples is sized by this and the formula alone, so that a seed means the same on any machine.
_BATCH_BYTES = 1 << 27


class _Bits:
    """The algebra in which a value has a bit for each world."""

    def __init__(self, states: Sequence[States], count: int) -> None:
        self._states = states
        self._count = count
        self.true = self.flip = (1 << count) - 1

    def outcome(self, choice: int, state: int) -> int:
        return int.from_bytes(np.packbits(self._states[choice] == state, bitorder="little").data, "little")

    def any_of(self, bodies: Iterable[Sequence[int]]) -> int:
        return reduce(operator.or_, (reduce(operator.and_, body, self.true) for body in bodies), 0)

    def flags(self, value: int) -> Flags:
        packed = np.frombuffer(value.to_bytes((self._count + 7) // 8, "little"), np.uint8)
        return np.unpackbits(packed, count=self._count, bitorder="little").view(np.bool_)


class Enumeration:
    """Exact answers by listing the worlds. It needs no kernels, so small programs never wait for numba."""

    name = "enumeration"

    def __init__(self, formula: Formula, targets: Sequence[int]) -> None:
        count = math.prod(formula.sizes)
        self._states = np.indices(formula.sizes).reshape(len(formula.sizes), count)
        self._bits = _Bits(list(self._states), count)
        self._values = evaluate(formula, self._bits)
        self._targets = targets
        self._entries = np.empty_like(self._states)
        for choice, parents in enumerate(formula.parents):
            axes = [*parents, choice]
            entry = np.ravel_multi_index(tuple(self._states[axes]), [formula.sizes[axis] for axis in axes])
            self._entries[choice] = formula.offsets[choice] + entry

    @property
    def bytes(self) -> int:
        return 2 * self._states.nbytes + len(self._values) * self._states.shape[1] // 8

    def marginals(self, weights: Floats, evidence: Sequence[int]) -> tuple[float, Floats]:
        logs = self._log_weights(weights, evidence)
        if (top := logs.max()) == -math.inf:
            return -math.inf, np.zeros(len(self._targets))
        masses = np.exp(logs - top)
        sums = [masses[self._bits.flags(self._values[target])].sum() for target in self._targets]
        return top + math.log(masses.sum()), np.array(sums) / masses.sum()

    def likeliest(self, weights: Floats, evidence: Sequence[int]) -> tuple[float, list[int]]:
        logs = self._log_weights(weights, evidence)
        return logs.max(), self._states[:, logs.argmax()].tolist()

    def _log_weights(self, weights: Floats, evidence: Sequence[int]) -> Floats:
        agreeing = self._bits.flags(self._bits.any_of([[self._values[literal] for literal in evidence]]))
        with np.errstate(divide="ignore"):
            return np.where(agreeing, np.log(weights)[self._entries].sum(axis=0), -np.inf)


def truths_in(formula: Formula, world: Sequence[int], literals: Iterable[int]) -> list[bool]:
    """Whether each literal holds when the choices take the states in `world`."""
    values = evaluate(formula, _Bits(list(np.array(world).reshape(-1, 1)), 1))
    return [bool(values[literal]) for literal in literals]


class Estimate(NamedTuple):
    log_evidence: float
    probabilities: Floats
    standard_errors: Floats
    effective_samples: float


def estimate(
    formula: Formula,
    targets: Sequence[int],
    weights: Floats,
    evidence: Sequence[int],
    samples: int,
    seed: int,
) -> Estimate:
    """Draw worlds and keep those that agree with the evidence.

    An observed choice is not left to luck: it is drawn from the states allowed, and the world is weighted.
    """
    allowed: dict[int, Flags] = {}
    for choice, states in filter(None, map(formula.states_allowed, evidence)):
        allowed[choice] = allowed.get(choice, states) & states
    random = np.random.default_rng(seed)
    batch = int(np.clip(_BATCH_BYTES // (len(formula.sizes) + len(formula.nodes) // 4 + 1), 256, 1 << 16))
    # A row for each target and a last for all worlds: logarithms of the summed weights and of their squares.
    logs = np.full((len(targets) + 1, 2), -np.inf)
    for start in range(0, samples, batch):
        count = min(batch, samples - start)
        drawn, log_weights = _draw(formula, weights, allowed, count, random)
        bits = _Bits(drawn, count)
        values = evaluate(formula, bits)
        kept = bits.flags(bits.any_of([[values[literal] for literal in evidence]])) & (log_weights > -np.inf)
        if kept.any():
            top = log_weights[kept].max()
            powers = np.exp(np.outer(np.where(kept, log_weights - top, -np.inf), (1, 2)))
            sums = [bits.flags(value) @ powers for value in (*(values[t] for t in targets), bits.true)]
            with np.errstate(divide="ignore"):
                logs = np.logaddexp(logs, np.log(sums) + top * np.array((1, 2)))
    return _summarise(logs, samples)


def _draw(
    formula: Formula, weights: Floats, allowed: dict[int, Flags], count: int, random: np.random.Generator
) -> tuple[list[States], Floats]:
    drawn: list[States] = []
    log_weights = np.zeros(count)
    for choice, parents in enumerate(formula.parents):
        budget.check()
        limits = (formula.table(weights, choice) * allowed.get(choice, 1)).cumsum(axis=-1)
        limits = limits[tuple(drawn[parent] for parent in parents)]
        luck = random.random(count) * limits[..., -1]
        states = np.zeros(count, np.min_scalar_type(formula.sizes[choice]))
        for state in range(formula.sizes[choice] - 1):
            states += luck >= limits[..., state]
        drawn.append(states)
        if choice in allowed:
            with np.errstate(divide="ignore"):
                log_weights += np.log(limits[..., -1])
    return drawn, log_weights


def _summarise(logs: Floats, samples: int) -> Estimate:
    log_total = logs[-1, 0]
    if log_total == -np.inf:
        message = (
            f"none of {samples} samples agreed with the evidence, which is impossible or too rare for so few"
        )
        raise error(Reason.IMPOSSIBLE_EVIDENCE, message)
    means, squares = np.exp(logs - log_total * np.array((1, 2))).T
    effective, all_squares = 1 / squares[-1], squares[-1]
    means, squares = means[:-1].clip(0, 1), squares[:-1]
    variances = squares * (1 - means) ** 2 + (all_squares - squares).clip(0) * means**2
    # What no sample showed is not thereby certain: allow for about one sample's worth of the contrary.
    errors = np.maximum(np.sqrt(variances), 1 / (effective + 1))
    return Estimate(log_total - math.log(samples), means, errors, effective)
