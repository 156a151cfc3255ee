"""The scenarios that ship, and those in the manual, pass."""

import re
import shutil

import pytest

from tests.conftest import ROOT
from thence.scenarios import read_scenarios, run_apart, scenario_files
from thence.scenarios.methods import methods

MANUAL = (ROOT / "docs" / "scenarios.md").read_text()
SHIPPED = [each for file in scenario_files([ROOT / "clients" / "examples"]) for each in read_scenarios(file)]


def differences(scenario, client):
    outcomes = list(run_apart(scenario, client))
    assert len(outcomes) == len(scenario.steps), outcomes
    return [f"{each.position}: {each}" for outcome in outcomes for each in outcome.differences]


@pytest.mark.parametrize("scenario", SHIPPED, ids=lambda scenario: scenario.name)
def test_example(scenario, client):
    assert differences(scenario, client) == []


def test_the_manual(client, examples, tmp_path):
    file = shutil.copytree(examples, tmp_path / "examples") / "manual.test.yaml"
    file.write_text("---\n".join(re.findall(r"^```yaml\n(.*?)^```", MANUAL, re.DOTALL | re.MULTILINE)))
    assert [differences(scenario, client) for scenario in read_scenarios(file)] == [[], []]
    table = MANUAL[MANUAL.index("| about |") : MANUAL.index("name: One of each")]
    assert set(re.findall(r"`(\w+)`", table)) <= methods().keys()
