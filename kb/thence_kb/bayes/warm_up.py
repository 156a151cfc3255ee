"""Tiny questions that between them run every kernel."""

import numpy as np

from thence_kb.bayes.network import Network
from thence_kb.networks.build import build_model
from thence_kb.networks.model import Node

_ENOUGH_FOR_A_CIRCUIT = 16


def warm_up() -> None:
    cause = Node("cause", ("yes", "no"), (), np.array([0.5, 0.5]))
    effect = Node("effect", ("yes", "no"), ("cause",), np.array([[0.9, 0.1], [0.2, 0.8]]))
    network = Network(build_model("warm-up", [cause, effect]))
    for _ in range(_ENOUGH_FOR_A_CIRCUIT):
        network.posterior()
    network.score_states(np.zeros((_ENOUGH_FOR_A_CIRCUIT, 1), np.int32), "effect")
    network.most_probable()
    network.estimate(samples=1)
