"""Every method, on random programs, against the plain enumeration of their worlds."""

import itertools
import math
import random

import numpy as np
import pytest

import thence
from tests.probability import reference
from tests.probability.reference import ATOMS, agreeing, mass, text_of
from thence_kb.probabilistic import Question, diagram, reuse
from thence_kb.probabilistic.evaluation import by_iteration
from thence_kb.probabilistic.formula import Builder
from thence_kb.probabilistic.junction import JunctionTree
from thence_kb.probabilistic.worlds import Enumeration, estimate, truths_in

OPEN_GOALS = ["p(_)", "q", "r(_)", "s(_,_)", "t(_)", "u"]
SEEDS = range(60)


def observe(program, most=2):
    return {
        atom: program.random.random() < 0.5
        for atom in program.random.sample(ATOMS, program.random.randint(0, most))
    }


def as_text(evidence):
    return {text_of(atom): holds for atom, holds in evidence.items()}


@pytest.mark.parametrize("seed", SEEDS)
def test_marginals(rules_of, seed, monkeypatch):
    program = reference.Program(seed)
    evidence = observe(program)
    worlds = agreeing(program.worlds(), evidence)
    rules = rules_of(program.text())
    for method, goals in itertools.product(
        (Enumeration, JunctionTree, diagram.DecisionDiagram), (OPEN_GOALS, list(map(text_of, ATOMS)))
    ):
        monkeypatch.setattr(reuse.Reuse, "method", lambda _, f, t, e, method=method: (method(f, t), False))
        question = Question(goals, evidence=as_text(evidence))
        if mass(worlds) < 1e-14:
            with pytest.raises(thence.Error) as raised:
                rules.probabilities(question)
            assert raised.value.reason == "IMPOSSIBLE_EVIDENCE"
            continue
        answer = rules.probabilities(question)
        found = {atom.text: atom.value for atom in answer.atoms}
        assert math.exp(answer.log_evidence) == pytest.approx(mass(worlds))
        for atom in ATOMS:
            assert found.get(text_of(atom), 0) == pytest.approx(mass(worlds, atom) / mass(worlds), abs=1e-12)


@pytest.mark.parametrize("seed", SEEDS[:40])
def test_best_strategy_and_value_of_knowing(rules_of, seed):
    program = reference.Program(seed, decisions=1 + seed % 3)
    utilities = {atom: program.random.randint(-9, 9) for atom in program.random.sample(ATOMS, 6)}
    evidence = observe(program, most=1)
    stated = "".join(f"\nutility({text_of(atom)}, {value})." for atom, value in utilities.items())
    clue = text_of(next(atom for atom in ATOMS if atom[0] == "t"))
    rules = rules_of(f"{program.text()}{stated}\n0.35::hint.\n{clue} :- hint.\nu :- \\+ hint, p(a).")
    program.rules += [
        reference.Rule([(0.35, ("q", "hint"))], [], []),
        reference.Rule([(None, ("t", "a"))], [("q", "hint")], []),
        reference.Rule([(None, ("u",))], [("p", "a")], [("q", "hint")]),
    ]
    everything = list(program.worlds())
    values = reference.expected_utilities(agreeing(everything, evidence), utilities)
    if values:
        found = rules.best_strategy(Question(evidence=as_text(evidence)))
        assert found.expected_utility == pytest.approx(max(values.values()))
    else:
        with pytest.raises(thence.Error, match="probability zero"):
            rules.best_strategy(Question(evidence=as_text(evidence)))

    def best(hint):
        return max(reference.expected_utilities(agreeing(everything, hint), utilities).values())

    gain = 0.35 * best({("q", "hint"): True}) + 0.65 * best({("q", "hint"): False}) - best({})
    assert rules.value_of_knowing(Question(["hint"])).atoms[0].value == pytest.approx(gain, abs=1e-9)


def random_formula(seed):
    """Choices with parents under gates and a loop, with weights, targets and evidence."""
    pick, builder, tables = random.Random(seed), Builder(), []
    for choice in range(6):
        builder.choice(
            pick.choice([1, 2, 2, 3, 10]), tuple(pick.sample(range(choice), pick.randint(0, min(choice, 1))))
        )
        shape = [builder.sizes[axis] for axis in (*builder.parents[choice], choice)]
        table = np.random.default_rng([seed, choice]).random(shape).round(1) + (np.arange(shape[-1]) == 0)
        tables.append((table / table.sum(axis=-1, keepdims=True)).ravel())
    literals = [builder.outcome(choice, pick.randrange(builder.sizes[choice])) for choice in [*range(6)] * 2]

    def bodies(members=()):
        for _ in range(pick.randint(1, 3)):
            outer = [literal ^ pick.randrange(2) for literal in pick.sample(literals, pick.randint(1, 4))]
            yield outer[: 1 if members else 4] + pick.sample(members, pick.randint(0, 2) if members else 0)

    literals += [builder.any_of(bodies()) for _ in range(3)]
    members = [builder.next_literal() + 2 * index for index in range(4)]
    builder.loop([list(bodies(members)) for _ in members])
    literals += members
    literals += [builder.any_of(bodies()) for _ in range(3)]
    return builder.finish(), np.concatenate(tables), literals, [pick.choice(literals) ^ pick.randrange(2)]


@pytest.mark.parametrize("seed", SEEDS)
def test_methods_agree_on_marginals_and_likeliest_world(seed, monkeypatch):
    formula, weights, targets, evidence = random_formula(seed)
    if seed % 2:
        monkeypatch.setattr(diagram, "_solve_loop", by_iteration)
    listed = Enumeration(formula, targets)
    log_evidence, expected = listed.marginals(weights, evidence)
    for method in (listed, JunctionTree(formula, targets), diagram.DecisionDiagram(formula, targets)):
        found_log, found = method.marginals(weights, evidence)
        assert found_log == pytest.approx(log_evidence, abs=1e-10)
        if log_evidence > -math.inf:
            assert found == pytest.approx(expected, abs=1e-10)
            log_best, world = method.likeliest(weights, evidence)
            entries = [
                formula.table(weights, choice)[tuple(world[axis] for axis in (*parents, choice))]
                for choice, parents in enumerate(formula.parents)
            ]
            assert log_best == pytest.approx(listed.likeliest(weights, evidence)[0])
            assert math.prod(entries) == pytest.approx(math.exp(log_best))
            assert all(truths_in(formula, world, evidence))


def test_estimates_lie_within_their_error_bars():
    deviations = []
    for seed in SEEDS:
        formula, weights, targets, evidence = random_formula(seed)
        log_evidence, expected = Enumeration(formula, targets).marginals(weights, evidence)
        if log_evidence > -4:
            found = estimate(formula, targets, weights, evidence, 20_000, seed)
            open_ones = (expected > 0.01) & (expected < 0.99)
            deviations += ((found.probabilities - expected) / found.standard_errors)[open_ones].tolist()
            assert found.log_evidence == pytest.approx(log_evidence, abs=0.2)
    assert max(map(abs, deviations)) < 5
    assert 0.8 < np.std(deviations) < 1.2
