"""Evidence as people write it, and the message that carries it."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, TypedDict

from thence.errors import Reason, error
from thence.v1 import evidence_pb2 as pb

# A state's label, or a truth value or number that stands for one.
Value: TypeAlias = str | bool | int | float
# None and NaN mean unobserved.
Evidence: TypeAlias = Mapping[str, Value | None]
Likelihood: TypeAlias = Mapping[str, Mapping[Any, float] | Sequence[float]]


class Findings(TypedDict):
    """The three keyword arguments that every query on a network takes."""

    evidence: Evidence
    likelihood: Likelihood
    do: Evidence


def evidence_message(
    evidence: Evidence | None = None, likelihood: Likelihood | None = None, do: Evidence | None = None
) -> pb.Evidence:
    message = pb.Evidence(observed=_labels(evidence, "evidence"), interventions=_labels(do, "do"))
    for name, weights in _items(likelihood, "likelihood"):
        try:
            if isinstance(weights, Mapping):
                message.likelihoods[name].weights.update({str(label_of(s)): w for s, w in weights.items()})
            else:
                message.likelihoods[name].weights_in_order.extend(weights)
        except TypeError:
            raise error(Reason.INVALID_EVIDENCE, f"the likelihood of {name} must be numbers") from None
    return message


def label_of(value: object) -> str | None:
    """The text that a value is sent as, or None if it is missing."""
    if isinstance(value, str):
        return value
    text = str(value)
    if text in ("None", "nan", "<NA>"):  # pandas has the last two
        return None
    return text.lower() if text in ("True", "False") else text


def _labels(values: Evidence | None, what: str) -> dict[str, str]:
    return {name: label for name, value in _items(values, what) if (label := label_of(value)) is not None}


def _items(given: Any, what: str) -> Any:
    if given is not None and not hasattr(given, "items"):
        raise error(
            Reason.INVALID_EVIDENCE, f"{what} must be keyed by variable, not be a {type(given).__name__}"
        )
    return () if given is None else given.items()
