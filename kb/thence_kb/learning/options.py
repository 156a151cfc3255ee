"""Checks on the numbers that a caller chooses."""

import math

from thence.errors import Reason, error


def check_range(name: str, value: float | None, low: float, high: float = math.inf) -> None:
    if value is not None and not (low <= value <= high and math.isfinite(value)):
        wanted = f"at least {low}" if high == math.inf else f"from {low} to {high}"
        raise error(Reason.INVALID_ARGUMENT, f"{name} must be {wanted}, not {value}")
