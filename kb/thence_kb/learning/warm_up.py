import numpy as np

from thence_kb.learning.dataset import Dataset
from thence_kb.learning.features import Feature
from thence_kb.learning.networks import NetworkLearner
from thence_kb.learning.trees.learner import TreeLearner


def warm_up() -> None:
    """Compile this package's kernels by learning from four rows."""
    cells = np.array([0, 0, 1, 1], np.int32)
    data = Dataset("warm-up", (Feature("a", ("x", "y")), Feature("b", ("x", "y"))), lambda: [[cells, cells]])
    TreeLearner().learn(data)
    NetworkLearner().learn("warm-up", data)
