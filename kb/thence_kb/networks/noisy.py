"""Noisy-OR and noisy-MAX as people state them. A wrong guess at which state is "off" would be silent."""

import numpy as np

from thence.errors import Position, Reason, error
from thence_kb.networks.build import invalid
from thence_kb.networks.model import Floats, Node

_OFF_WORDS = frozenset(["no", "n", "false", "f", "absent", "off", "none", "negative", "0"])


def check_off_is_last(node: Node, stated: str | None) -> None:
    """Refuse states that seem to be listed from "off" upwards, unless the author says which is off."""
    if not node.states:
        raise invalid(node, f"{node.name} has no states")
    first, last = node.states[0].lower(), node.states[-1].lower()
    if stated not in (None, node.states[-1]) or (
        not stated and first in _OFF_WORDS and last not in _OFF_WORDS
    ):
        message = (
            f"list the states of the noisy node {node.name} from the strongest to the one that means off"
        )
        raise invalid(node, f"{message}, so that {stated or node.states[0]} comes last")


def on_state(parent: Node, position: Position | None) -> str:
    """The state in which a yes-or-no parent acts as a cause."""
    active = [state for state in parent.states if state.lower() not in _OFF_WORDS]
    if len(parent.states) != 2 or len(active) != 1:
        message = f"say in which of its states {parent.name} is a cause: {', '.join(parent.states)}"
        raise error(Reason.INVALID_MODEL, message, position)
    return active[0]


def no_effect(node: Node) -> Floats:
    """The row of a cause that leaves `node` off."""
    row = np.zeros(len(node.states))
    row[-1] = 1
    return row


def or_row(node: Node, probability: float, position: Position | None) -> Floats:
    """The row of a cause that turns `node` on with `probability`."""
    if len(node.states) != 2:
        raise invalid(node, f"the noisy-OR {node.name} needs two states; noisy-MAX allows more")
    if not 0 <= probability <= 1:
        message = f"a cause of {node.name} has the probability {probability:.6g}, which is not from 0 to 1"
        raise error(Reason.INVALID_MODEL, message, position, node=node.name)
    return np.array([probability, remainder(probability)])


def remainder(total: float) -> float:
    """1 − total, as a person would write it: 0.3 and not 0.30000000000000004."""
    return max(round(1 - total, 15), 0.0)
