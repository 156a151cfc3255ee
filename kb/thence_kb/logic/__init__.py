"""First-order logic: reading sentences, proving goals from them, and finding countermodels."""

from thence_kb.logic.reading import read_sentences

__all__ = ["read_sentences"]
