"""Files saved by other tools, against answers worked out elsewhere."""

import json

import numpy as np
import pytest

import thence
from tests.conftest import SHARED_DATA
from tests.networks.models import assert_same
from thence.sources import Source
from thence_kb.bayes import Network
from thence_kb.decision import Diagram
from thence_kb.networks import model_source, read_model
from thence_kb.networks.model import Role


def cases(folder):
    path = SHARED_DATA / folder / "expected.json"
    expected = json.loads(path.read_text()) if path.exists() else {"absent": None}
    return [pytest.param(name, facts, id=name) for name, facts in expected.items()]


def assert_reads_back(model, extensions):
    for extension in extensions:
        assert_same(model, read_model(model_source(model, extension)))


@pytest.mark.parametrize(("name", "expected"), cases("formats"))
def test_a_network(shared_data, name, expected):
    source = Source.from_path(shared_data / "formats" / name)
    if "unsupported" in expected:
        with pytest.raises(thence.Error, match=expected["unsupported"]) as caught:
            read_model(source)
        assert caught.value.reason == "UNSUPPORTED"
        return
    model = read_model(source)
    assert len(model.nodes) == expected["variables"]
    assert sum(len(node.parents) for node in model.nodes.values()) == expected["arcs"]
    posterior = Network(model).posterior(list(expected["marginals"]))
    for variable, marginal in expected["marginals"].items():
        # A one-state variable's probability is recorded inside several lists.
        flat = {state: np.ravel(probability).item() for state, probability in marginal.items()}
        assert posterior[variable] == pytest.approx(flat, abs=1e-6)
    assert_reads_back(model, [".yaml", ".bif", ".xml", ".net", ".xdsl", ".dne"])


@pytest.mark.parametrize(("name", "expected"), cases("decisions"))
def test_a_diagram(shared_data, name, expected):
    model = read_model(Source.from_path(shared_data / "decisions" / name))
    counts = [sum(node.role is role for node in model.nodes.values()) for role in Role]
    assert counts == [expected["chance"], expected["decisions"], expected["utilities"]]
    decisions = [name for name in model.parents_first if model.nodes[name].role is Role.DECISION]
    assert decisions == expected["decision_order"]
    assert_reads_back(model, [".yaml", ".xml", ".net", ".xdsl", ".dne"])
    for twin in (model, read_model(model_source(model, ".uai"))):
        assert Diagram(twin).decide().expected_utility == pytest.approx(
            expected["no_forgetting"]["meu"], rel=1e-6
        )
