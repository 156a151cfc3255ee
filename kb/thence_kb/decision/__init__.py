"""Influence diagrams: what to do, and what is worth finding out first."""

from thence_kb.decision.diagram import Diagram
from thence_kb.decision.distribution import Distribution, distribution
from thence_kb.decision.information import Information, Outcome, Ranking
from thence_kb.decision.policy import Policy, Rule
from thence_kb.decision.solution import Solution
from thence_kb.decision.working import OptionWorking, marginals, working

__all__ = [
    "Diagram",
    "Distribution",
    "Information",
    "OptionWorking",
    "Outcome",
    "Policy",
    "Ranking",
    "Rule",
    "Solution",
    "distribution",
    "marginals",
    "working",
]
