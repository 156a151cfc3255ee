"""Maximises Σ weight · ln(term) over the parameters that keep every term above 0.

A term of weight 0 is only a constraint. It gets a small weight, which is lowered in stages until it no
longer matters: the barrier method.
"""

from collections.abc import Sequence

import numpy as np

from thence_kb import budget
from thence_kb.learning.tied import calculus
from thence_kb.learning.tied.calculus import Jet
from thence_kb.learning.tied.formula import Formula
from thence_kb.networks.model import Floats

_BARRIERS = (1e-2, 1e-4, 1e-6, 1e-8, 1e-10, 1e-12, 1e-14)
_QUICK_STEPS = 10
_MAX_STEPS = 100


class Terms:
    def __init__(self, formulas: Sequence[Formula], names: Sequence[str]) -> None:
        self._formulas = formulas
        self._names = names

    def values(self, point: Floats) -> Floats:
        """With a second axis in `point`, there is one in the result."""
        at = dict(zip(self._names, point, strict=True))
        values = np.empty((len(self._formulas), *point.shape[1:]))
        with np.errstate(all="ignore"):
            for place, formula in enumerate(self._formulas):
                values[place] = calculus.value(formula, at)
        return values

    def maximise(self, weights: Floats, start: Floats) -> Floats:
        """Every term must be above 0 at `start`."""
        weights = weights / max(weights.sum(), 1e-300)
        point, has_arrived = self._ascend(weights + _BARRIERS[-1], start, _QUICK_STEPS)
        if not has_arrived:
            point = start
            for barrier in _BARRIERS:
                point, _ = self._ascend(weights + barrier, point, _MAX_STEPS)
        return point

    def height(self, weights: Floats, point: Floats) -> float:
        values = self.values(point)
        return float(weights @ np.log(values)) if ((values > 0) & (values < np.inf)).all() else -np.inf

    def _ascend(self, weights: Floats, point: Floats, steps: int) -> tuple[Floats, bool]:
        height = self.height(weights, point)
        for _ in range(steps):
            budget.check()
            step, promise = self._newton_step(weights, point)
            for _ in range(60):
                # So near the top, rounding hides the rise, and the step is taken on trust.
                if (reached := self.height(weights, point + step)) >= height - 1e-14:
                    point, height = point + step, reached
                    break
                step = step / 2
            else:
                return point, False
            if promise < 1e-19:
                return point, True
        return point, False

    def _newton_step(self, weights: Floats, point: Floats) -> tuple[Floats, float]:
        """Where the surface curves upwards, its curvature is turned over, so that the step always climbs."""
        at = {
            name: Jet(x, unit, 0.0)
            for name, x, unit in zip(self._names, point, np.eye(len(point)), strict=True)
        }
        with np.errstate(all="ignore"):
            logs = [calculus.log(calculus.jet(formula, at)) for formula in self._formulas]
            gradient = np.nan_to_num(sum(w * each.gradient for w, each in zip(weights, logs, strict=True)))
            hessian = np.nan_to_num(sum(w * each.hessian for w, each in zip(weights, logs, strict=True)))
        scale = 1 / np.sqrt(np.maximum(np.abs(np.diag(hessian)), 1e-30))
        curvatures, axes = np.linalg.eigh(hessian * np.outer(scale, scale))
        step = scale * (axes @ ((axes.T @ (scale * gradient)) / np.maximum(np.abs(curvatures), 1e-14)))
        return step, float(step @ gradient)
