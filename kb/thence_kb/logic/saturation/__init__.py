"""First-order refutation by saturation: superposition and ordered resolution, with splitting.

`search` shares time among the `strategies` of a `schedule`. Each `attempt` runs the compiled `engine` on
the encoded `problem`, and `replay` turns the engine's records into a proof.
"""

from thence_kb.logic.saturation.attempt import Counters
from thence_kb.logic.saturation.search import GaveUp, Refutation, Saturated, Search

__all__ = ["Counters", "GaveUp", "Refutation", "Saturated", "Search"]
