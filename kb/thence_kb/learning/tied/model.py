"""A mixture of distributions over outcomes, in which every probability is a formula."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from thence.errors import Reason, error, unknown
from thence_kb.learning.options import check_range
from thence_kb.learning.tied.formula import Formula, Parameter, parameter_name, parse
from thence_kb.learning.tied.newton import Terms
from thence_kb.networks.model import Floats

MAX_PARAMETERS = 100
MAX_FORMULAS = 5000
_TRIES = 2000
_TOLERANCE = 1e-6


@dataclass(frozen=True, slots=True)
class Component:
    outcomes: Mapping[str, str]  # one that is left out has probability 0
    name: str = ""
    weight: str = "1"


@dataclass(frozen=True, slots=True)
class Setting:
    """A parameter's range, its Beta prior over that range, and where EM starts."""

    low: float = 0.0
    high: float = 1.0
    alpha: float = 1.0
    beta: float = 1.0
    start: float | None = None


class TiedModel:
    """Its terms are the weights, each component's outcomes, and each parameter's distances to its bounds."""

    def __init__(self, components: Sequence[Component], settings: Mapping[str, Setting]) -> None:
        self.components = [component.name for component in components]
        self.outcomes = list(dict.fromkeys(name for component in components for name in component.outcomes))
        if not self.outcomes or len(set(self.components)) < len(components):
            raise error(Reason.INVALID_MODEL, "a model needs outcomes, and components with distinct names")
        if len(components) * len(self.outcomes) > MAX_FORMULAS:
            raise error(Reason.TOO_LARGE, f"a model may have at most {MAX_FORMULAS} probabilities")
        formulas = [parse(each.weight, f"the weight of {each.name}") for each in components]
        formulas += [
            parse(each.outcomes.get(name, "0"), name) for each in components for name in self.outcomes
        ]
        self.parameters = list(dict.fromkeys(name for formula in formulas for name in formula.parameters))
        if len(self.parameters) > MAX_PARAMETERS:
            raise error(Reason.TOO_LARGE, f"a model may have at most {MAX_PARAMETERS} parameters")
        self.settings = _settings(self.parameters, settings)
        self._probabilities = Terms(formulas, self.parameters)
        self._varies = np.array([bool(formula.parameters) for formula in formulas])
        self._terms = Terms(
            [*(each for each in formulas if each.parameters), *self._distances()], self.parameters
        )
        self._prior = np.array([[each.alpha - 1, each.beta - 1] for each in self.settings]).ravel()

    def distributions(self, point: Floats) -> tuple[Floats, Floats]:
        """The components' weights, and the table [component, outcome], checked."""
        values = self._probabilities.values(point)
        weights, table = values[: len(self.components)], values[len(self.components) :]
        table = table.reshape(len(weights), -1)
        owners = [f"the outcomes{f' of {name}' if name else ''}" for name in self.components]
        for owner, row in zip(["the weights", *owners], [weights, *table], strict=True):
            if not (row.min() >= -1e-12 and abs(row.sum() - 1) <= _TOLERANCE):
                at = ", ".join(f"{name} = {x:.4g}" for name, x in zip(self.parameters, point, strict=True))
                message = f"the probabilities of {owner} must be at least 0 and sum to 1, but are "
                message += ", ".join(f"{x:.4g}" for x in row[:12]) + (f" at {at}" if at else "")
                raise error(Reason.INVALID_MODEL, message)
        return np.maximum(weights, 0), np.maximum(table, 0)

    def log_prior(self, point: Floats) -> float:
        """Up to a constant."""
        used = self._prior > 0
        with np.errstate(divide="ignore"):
            return float(self._prior[used] @ np.log(self._terms.values(point)[self._varies.sum() :][used]))

    def maximise(self, counts: Floats, point: Floats, inside: Floats) -> Floats:
        """The best parameters for these counts, sought from `point` or, if that is on an edge, `inside`."""
        if not self.parameters:
            return point
        weights = np.concatenate([counts[self._varies], self._prior])
        height = self._terms.height(weights, point)
        best = self._terms.maximise(weights, point if height > -np.inf else inside)
        return best if self._terms.height(weights, best) >= height - 1e-12 * weights.sum() else point

    def random_point(self, random: np.random.Generator, fixed: Mapping[int, float]) -> Floats:
        """Parameters, some of them `fixed`, that make every probability valid: above 0 if none is fixed."""
        low, high = (
            np.array([[getattr(s, end)] for s in self.settings]).reshape(-1, 1) for end in ("low", "high")
        )
        # Where parameters share one unit of probability, only small ones fit, so later tries are smaller.
        shrink = np.concatenate([np.ones(_TRIES), np.geomspace(1, 1e-6, _TRIES)])
        points = low + (high - low) * random.uniform(0.02, 0.98, (len(low), len(shrink))) * shrink
        for place, value in fixed.items():
            points[place] = value
        values = self._terms.values(points)
        valid = (np.isfinite(values) & (values >= -1e-12 if fixed else values > 0)).all(axis=0)
        if not valid.any():
            message = "the starting values make" if fixed else "every value tried for the parameters makes"
            raise error(
                Reason.INVALID_MODEL, f"{message} some probability negative; check formulas and bounds"
            )
        return np.array(points[:, valid.argmax()])

    def _distances(self) -> list[Formula]:
        distances = []
        for name, setting in zip(self.parameters, self.settings, strict=True):
            distances.append(Formula((Parameter(name), float(setting.low), "-")))
            distances.append(Formula((float(setting.high), Parameter(name), "-")))
        return distances


def _settings(parameters: list[str], given: Mapping[str, Setting]) -> list[Setting]:
    settings = dict.fromkeys(parameters, Setting())
    for name, setting in given.items():
        if parameter_name(name) not in settings:
            raise unknown(Reason.UNKNOWN_VARIABLE, "parameter", name, parameters)
        check_range(f"the lower bound of {name}", setting.low, -1e12, 1e12)
        check_range(f"the width of the range of {name}", setting.high - setting.low, 1e-12, 2e12)
        check_range(f"the start of {name}", setting.start, setting.low, setting.high)
        for shape in (setting.alpha, setting.beta):
            check_range(f"each number of the Beta prior of {name}", shape, 1, 1e15)
        settings[parameter_name(name)] = setting
    return list(settings.values())
