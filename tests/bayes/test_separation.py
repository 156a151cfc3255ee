"""d-separation against a walk over every path, and against the numbers."""

import numpy as np
import pytest

from tests.bayes.models import YES_NO, network, random_network
from thence_kb.networks.model import Node


def simple_paths(nodes, path, goal):
    if path[-1] == goal:
        yield path
        return
    for name, node in nodes.items():
        if name not in path and (path[-1] in node.parents or name in nodes[path[-1]].parents):
            yield from simple_paths(nodes, (*path, name), goal)


def is_open(nodes, path, given):
    def reaches_given(name):
        return name in given or any(reaches_given(other) for other in nodes if name in nodes[other].parents)

    return all(
        reaches_given(here) if {before, after} <= set(nodes[here].parents) else here not in given
        for before, here, after in zip(path, path[1:], path[2:], strict=False)
    )


@pytest.mark.parametrize("seed", range(40))
def test_separation_is_the_lack_of_an_open_path(seed):
    net, random = random_network(seed), np.random.default_rng(seed)
    nodes = net.model.nodes
    for _ in range(15 if len(nodes) > 1 else 0):
        first, second, *given = random.permutation(list(nodes)).tolist()[: random.integers(2, 6)]
        open_paths = [path for path in simple_paths(nodes, (first,), second) if is_open(nodes, path, given)]
        answer = net.independent(first, second, given)
        if open_paths:
            assert not answer
            assert answer.path in open_paths
            assert len(answer.path) == min(map(len, open_paths))
        else:
            assert answer
            assert net.independent(first, second, given, numeric=True)


@pytest.mark.parametrize("seed", range(20))
def test_a_blanket_is_the_least_that_shields(seed):
    net = random_network(seed, most=12)
    for name in net.variables.names:
        others = set(net.variables.names) - {name}
        needed = {other for other in others if not net.independent(name, other, others - {other})}
        assert set(net.blanket(name)) == needed


def test_a_long_chain_needs_no_recursion():
    links = [Node(f"x{i + 1}", YES_NO, (f"x{i}",), [[0.9, 0.1], [0.1, 0.9]]) for i in range(5000)]
    net = network(Node("x0", YES_NO, (), [1, 0]), *links)
    assert len(net.independent("x0", "x5000").path) == 5001
    assert net.independent("x0", "x5000", "x77")
    assert net.estimate("x3", samples=2000, seed=0)["x3"]["yes"] == pytest.approx(0.756, abs=0.04)
