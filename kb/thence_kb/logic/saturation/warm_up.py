"""Compiles the engine ahead of its first use."""

from thence_kb.logic.saturation.search import Search


def warm_up() -> None:
    Search([()]).advance(0)
