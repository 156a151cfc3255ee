"""Scenario files: sources, questions and the answers expected. docs/scenarios.md describes them."""

from thence.scenarios.matching import Difference
from thence.scenarios.reading import Scenario, Step, read_scenarios, scenario_files
from thence.scenarios.running import Outcome, run_apart, run_on

__all__ = [
    "Difference",
    "Outcome",
    "Scenario",
    "Step",
    "read_scenarios",
    "run_apart",
    "run_on",
    "scenario_files",
]
