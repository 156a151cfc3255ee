"""Probabilistic rules: Prolog with ProbLog's annotations and meaning.

Prolog grounds a question, Python turns the ground rules into a formula, and the cheapest of three exact
methods is compiled from that. Sampling works on the formula directly.
"""

from thence_kb.probabilistic.engine import ProbabilisticRules
from thence_kb.probabilistic.questions import Question

__all__ = ["ProbabilisticRules", "Question"]
