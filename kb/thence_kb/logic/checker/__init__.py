"""The checker, which shares no code with any search. No verdict is given on a proof or model that fails it."""

from thence_kb.logic.checker.evaluation import check_model
from thence_kb.logic.checker.inferences import check_inferences
from thence_kb.logic.checker.leaves import check_leaves

__all__ = ["check_inferences", "check_leaves", "check_model"]
