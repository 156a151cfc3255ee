"""Compiles the kernel that replays a SAT solver's refutation."""

from thence.sources import Source
from thence_kb.logic.theory import Theory


def warm_up() -> None:
    Theory.from_sources([Source("warm.fol", b"P | Q; P | ~Q; ~P | Q; ~P | ~Q")]).check_consistency()
