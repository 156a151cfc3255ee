"""Diagrams that others wrote, with answers from pyAgrum and from brute force."""

import json
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from thence.files import read_source
from thence_kb.bayes import Network
from thence_kb.networks import read_model
from thence_kb.networks.build import build_model
from thence_kb.networks.model import Role


@pytest.fixture(scope="module")
def expected(shared_data):
    return json.loads((shared_data / "decisions" / "expected.json").read_text())


def played_out(model, policies):
    """The expected utility by Bayesian inference, with each decision a variable that follows its policy."""
    nodes = []
    for node in model.nodes.values():
        if policy := policies.get(node.name):
            table = np.eye(len(node.states))[np.maximum(policy.choices, 0)]
            nodes.append(replace(node, parents=tuple(policy.observes), table=table, role=Role.CHANCE))
        elif node.role is Role.CHANCE:
            table = node.table
            if isinstance(table, np.ndarray):
                table = np.where(table.any(axis=-1, keepdims=True), table, 1 / len(node.states))
            nodes.append(replace(node, table=table))
    network = Network(build_model("played out", nodes))
    utilities = [node for node in model.nodes.values() if node.role is Role.UTILITY]
    return sum((network.joint(node.parents).table * node.table).sum() for node in utilities)


@pytest.mark.parametrize("reading", ["no_forgetting", "limid"])
def test_every_diagram_through_the_server(shared_data, expected, kb, reading):
    assert len(expected) == 18
    for name, facts in expected.items():
        if reading not in facts:
            continue
        path, answer = shared_data / "decisions" / name, facts[reading]
        kb.load(path)
        solution = kb.network(path.stem).decide(limited_memory=reading == "limid")
        kb.remove(name)
        model = read_model(read_source(path))
        assert solution.is_optimal, name
        assert list(solution.policy) == facts["decision_order"]
        assert played_out(model, solution.policy) == approx(solution.expected_utility, rel=1e-9), name
        if "not proven optimal" in facts.get("note", "") and reading == "limid":
            # The peer stops at a local optimum here. Policies that look only at their parents do better.
            assert answer["meu"] <= solution.expected_utility <= facts["no_forgetting"]["meu"]
        else:
            assert solution.expected_utility == approx(answer["meu"], rel=1e-6), name
        if "first_decision_utilities" in answer:
            assert solution.options == approx(answer["first_decision_utilities"], rel=1e-6), name
        if reading == "limid":
            assert all(set(p.observes) <= set(model.nodes[d].parents) for d, p in solution.policy.items())
