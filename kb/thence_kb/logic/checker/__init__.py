"""The checker, which shares no code with any search. Every proof and model must pass it."""

from thence_kb.logic.checker.evaluation import check_model
from thence_kb.logic.checker.inferences import check_inferences
from thence_kb.logic.checker.leaves import check_leaves

__all__ = ["check_inferences", "check_leaves", "check_model"]
