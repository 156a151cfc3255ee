"""Compiles the kernels that decisions use."""

import numpy as np

from thence_kb.decision import Diagram, working
from thence_kb.networks.build import build_model
from thence_kb.networks.model import Node, Role


def warm_up() -> None:
    nodes = [
        Node("Coin", ("heads", "tails"), table=np.array([0.5, 0.5])),
        Node("Call", ("heads", "tails"), role=Role.DECISION),
        Node("Prize", (), ("Coin", "Call"), np.eye(2), Role.UTILITY),
    ]
    working(Diagram(build_model("toss", nodes)).decide())
