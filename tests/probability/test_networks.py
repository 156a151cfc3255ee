"""Rules over the variables of loaded networks, and networks written as rules."""

import itertools
import random

import numpy as np
import pytest

import thence
from thence_kb.probabilistic import Question, reuse
from thence_kb.probabilistic.diagram import DecisionDiagram
from thence_kb.probabilistic.exclusion import exclusive_groups
from thence_kb.probabilistic.junction import JunctionTree

CALLS = """
calls(john) :- state_of(burglary, 'JohnCalls', yes).
calls(mary) :- state_of(burglary, 'MaryCalls', true).
both :- calls(john), calls(mary).
0.5::dispatch :- both.
"""


@pytest.fixture(scope="module")
def calls(client, examples):
    kb = client.create("calls")
    kb.load(examples / "burglary.bif")
    kb.tell(CALLS)
    return kb


def test_correlations_between_variables_are_exact(calls):
    assert calls.probabilities(["both", "dispatch"]) == pytest.approx(
        {"both": 0.002084100239, "dispatch": 0.0010420501195}
    )
    assert calls.probabilities("state_of(burglary, 'Burglary', S)", {"dispatch": True}) == pytest.approx(
        {"state_of(burglary,'Burglary',yes)": 0.2841718, "state_of(burglary,'Burglary',no)": 0.7158282}
    )


def test_the_likeliest_world_is_that_of_the_network(calls):
    world = calls.likeliest_world("both", {"both": True})
    expected = calls.network("burglary").most_probable({"JohnCalls": "yes", "MaryCalls": "yes"})
    assert world.log_probability == pytest.approx(expected.log_probability)
    assert all(world[f"state_of(burglary,'{name}',{state})"] for name, state in expected.states.items())


def test_an_estimate_weighs_evidence_on_variables(calls):
    found = calls.probabilities(
        "calls(mary)", {"state_of(burglary,'Burglary',yes)": True}, samples=4000, seed=1
    )
    assert found.effective_samples == pytest.approx(4000)
    assert found["calls(mary)"] == pytest.approx(0.6586138, abs=4 * found.errors["calls(mary)"])


@pytest.mark.parametrize(
    ("goal", "reason"),
    [
        ("state_of(burglar, 'Alarm', yes)", "UNKNOWN_MODEL"),
        ("state_of(burglary, alarm, yes)", "UNKNOWN_VARIABLE"),
        ("state_of(burglary, 'Alarm', maybe)", "UNKNOWN_STATE"),
        ("state_of(_, 'Alarm', yes)", "INVALID_ARGUMENT"),
    ],
)
def test_wrong_names(calls, goal, reason):
    with pytest.raises(thence.Error) as raised:
        calls.probabilities(goal)
    assert raised.value.reason == reason


def test_a_replaced_network_is_noticed(kb, examples):
    text = (examples / "burglary.bif").read_text()
    goal = "state_of(burglary,'Burglary',yes)"
    for prior in (0.001, 0.25):
        kb.load(
            thence.Source("burglary.bif", text.replace("0.001, 0.999", f"{prior}, {1 - prior}", 1).encode())
        )
        assert kb.probabilities(goal) == pytest.approx({goal: prior})


def network_as_rules(seed):
    """Four variables of three states. Odd seeds leave out rows or add rules that spoil the pattern."""
    pick, lines = random.Random(seed), []
    for variable in range(4):
        parents = pick.sample(range(variable), min(variable, 2))
        for states in itertools.product(range(3), repeat=len(parents)):
            row = np.random.default_rng([seed, variable, *states]).dirichlet([1, 1, 1, 0.3])
            body = [f"v({parent},{state})" for parent, state in zip(parents, states, strict=True)]
            if seed % 2 and pick.random() < 0.1:
                body = pick.choice([body[1:], ["fail"], [f"\\+ {goal}" for goal in body]])
            heads = "; ".join(f"{p}::v({variable},{state})" for state, p in enumerate(row[:3]))
            lines.append(f"{heads} :- {', '.join(['true', *body])}.")
    return "\n".join([*lines, "0.3::v(2,0) :- v(1,1)." if seed % 4 == 3 else ""])


@pytest.mark.parametrize("seed", range(16))
def test_heads_that_exclude_each_other_share_a_variable(rules_of, seed, monkeypatch):
    rules = rules_of(network_as_rules(seed))
    goals = [f"v({variable},{state})" for variable in range(4) for state in range(3)]
    question, answers, formulas = Question(goals, evidence={"v(3,1)": False}), [], []

    for method in (JunctionTree, DecisionDiagram):

        def compile_by(_, formula, targets, evidence, method=method):
            formulas.append(formula)
            return method(formula, targets), False

        monkeypatch.setattr(reuse.Reuse, "method", compile_by)
        marginals = [atom.value for atom in rules.probabilities(question).atoms]
        answers.append([*marginals, rules.likeliest_world(question).log_probability])
    assert answers[0] == pytest.approx(answers[1])
    assert seed % 2 or len(list(exclusive_groups(formulas[0]))) == 3
