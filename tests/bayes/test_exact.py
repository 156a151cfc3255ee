"""Every exact method against enumeration, and the cases that are too large to enumerate."""

import math
from itertools import combinations

import numpy as np
import pytest

from tests.bayes.models import YES_NO, grid, naive_bayes, network, noisy_or, random_findings, random_network
from tests.networks.models import read
from thence.errors import Error, Reason
from thence_kb.bayes import Network, families
from thence_kb.bayes.factors import ExpectedCounts
from thence_kb.bayes.pruning import Pruner
from thence_kb.budget import Budget
from thence_kb.networks.model import Node, Role


@pytest.fixture(autouse=True)
def chain_small_noisy_nodes_too(monkeypatch):
    monkeypatch.setattr(families, "_LARGEST_MULTIPLIED_OUT", 0)


def enumerated(net, findings):
    """P(every variable, findings) as one table, or None if the findings are impossible."""
    try:
        working = net.enumerate(net.variables.names, **findings)
    except Error as fault:
        assert fault.reason == Reason.IMPOSSIBLE_EVIDENCE
        return None
    shape = [len(node.states) for node in net.variables.nodes]
    return np.reshape([outcome.joint for outcome in working.outcomes], shape)


def onto(net, joint, names):
    return np.einsum(joint, range(joint.ndim), net.variables.numbers(names))


@pytest.mark.parametrize("seed", range(60))
def test_queries_match_enumeration(seed):
    net, random = random_network(seed), np.random.default_rng(seed)
    for _ in range(14):  # enough for the network to turn from plans to a circuit
        findings = random_findings(net, random)
        targets = list(random.permutation(net.variables.names)[: random.integers(1, 4)])
        if (joint := enumerated(net, findings)) is None:
            for query in (net.posterior, net.joint, net.marginal_map):
                with pytest.raises(Error, match="impossible"):
                    query(targets, **findings)
            continue
        total = joint.sum()
        for answer in (net.posterior(**findings), net.posterior(targets, **findings)):
            assert answer.log_evidence == pytest.approx(math.log(total))
            for name, distribution in answer.items():
                assert list(distribution.values()) == pytest.approx(onto(net, joint, name) / total, abs=1e-12)
        assert list(answer) == targets
        assert net.log_evidence(**findings) == pytest.approx(math.log(total))
        assert net.joint(targets, normalise=False, **findings).table == pytest.approx(
            onto(net, joint, targets)
        )
        for best in (net.most_probable(**findings), net.marginal_map(targets, **findings)):
            table = onto(net, joint, best.states) / total
            cell = tuple(net.model.nodes[name].states.index(state) for name, state in best.states.items())
            assert best.probability == pytest.approx(table.max()) == table[cell]


def random_rows(net, names, random, count):
    sizes = [len(net.model.nodes[name].states) for name in names]
    return np.where(
        random.random((count, len(sizes))) < 0.5, -1, random.integers(0, sizes, (count, len(sizes)))
    )


def as_evidence(net, names, row):
    return {name: net.model.nodes[name].states[s] for name, s in zip(names, row, strict=True) if s >= 0}


@pytest.mark.parametrize("seed", range(40))
def test_rows_side_by_side_match_single_queries(seed):
    net, random = random_network(seed, most=12), np.random.default_rng(seed)
    columns, targets = (
        list(random.permutation(net.variables.names)[: random.integers(1, 8)]) for _ in range(2)
    )
    rows = random_rows(net, columns, random, 37)
    for row, log_evidence, result in zip(rows, *net.score_states(rows, columns, targets), strict=True):
        evidence = as_evidence(net, columns, row)
        if log_evidence == -math.inf:
            assert np.isnan(result).all()
            with pytest.raises(Error, match="impossible"):
                net.log_evidence(evidence)
        else:
            assert log_evidence == pytest.approx(net.log_evidence(evidence))
            assert result == pytest.approx(
                np.concatenate([net.joint(name, evidence).table for name in targets])
            )


@pytest.mark.parametrize("memory", [1 << 30, 1 << 15], ids=["circuit", "plan"])
def test_expected_counts_match_joint_queries(memory, monkeypatch):
    monkeypatch.setattr(families, "_LARGEST_MULTIPLIED_OUT", 10**6)
    for seed in range(15):
        net, random = random_network(seed), np.random.default_rng(seed)
        lowered, names = families.lower(net.model), net.variables.names
        rows, weights = random_rows(net, names, random, 20), random.random(20)
        with Budget(memory=memory):
            log_totals, counts = ExpectedCounts(lowered.graph)(lowered.values, rows, weights)
        expected = np.zeros_like(counts)
        for row in np.flatnonzero(log_totals > -math.inf):
            evidence = as_evidence(net, names, rows[row])
            beliefs = [net.joint([*node.parents, node.name], evidence).table for node in net.variables.nodes]
            expected += weights[row] * lowered.graph.pack(beliefs)
        assert counts == pytest.approx(expected)


@pytest.mark.parametrize("order", [1, -1])
def test_thousands_of_observations_that_nearly_cancel(order):
    net = naive_bayes(4001)
    states = (["yes"] * 2001 + ["no"] * 2000)[::order]
    evidence = {f"f{i}": state for i, state in enumerate(states)}
    answer = net.posterior(["coin"], evidence)
    assert answer["coin"]["yes"] == pytest.approx(0.9, abs=1e-9)
    assert answer.log_evidence == pytest.approx(math.log(0.5) + 2000 * math.log(0.09))
    assert net.most_probable(evidence).probability == pytest.approx(0.9)
    with pytest.raises(Error, match="use the normalised ones"):
        net.posterior(["coin"], evidence, normalise=False)


def test_a_circuit_hands_rows_that_underflow_to_a_plan():
    net = naive_bayes(1000)
    rows = np.tile(np.arange(1000) % 2, (20, 1))
    rows[1, 2:] = -1
    log_evidence, result = net.score_states(rows, net.variables.names[1:], "coin")
    assert log_evidence[:2] == pytest.approx([500 * math.log(0.09), math.log(0.09)])
    assert result == pytest.approx(0.5)


def test_a_noisy_or_of_fifty_parents_needs_no_full_table():
    random = np.random.default_rng(0)
    priors, strengths = random.uniform(0.01, 0.3, 50), random.uniform(0.1, 0.9, 50)
    quiet = 0.999 * np.prod(1 - priors * strengths)
    with Budget(memory=8 << 20):
        net = noisy_or(priors, strengths, leak=0.001)
        answer = net.posterior(evidence={"effect": "yes"})
        best = net.most_probable({"effect": "yes"})
    assert answer.evidence_probability == pytest.approx(1 - quiet)
    given_cause = 1 - quiet * (1 - strengths[7]) / (1 - priors[7] * strengths[7])
    assert answer["c7"]["yes"] == pytest.approx(priors[7] * given_cause / (1 - quiet))
    culprit = np.argmax(priors / (1 - priors) * (1 - 0.999 * (1 - strengths)))
    assert [name for name, state in best.states.items() if state == "yes"] == [f"c{culprit}"]


def test_the_explanation_of_an_unobserved_noisy_or_among_many_ties():
    best = noisy_or([0.5] * 50, [0.1] * 50, leak=0).most_probable()
    assert (set(best.states.values()), best.probability) == ({"no"}, pytest.approx(0.5**50, rel=1e-9, abs=0))


def test_a_query_too_large_is_refused_and_a_smaller_one_is_not():
    net = grid(40)
    with pytest.raises(Error, match=r"needs .*iB of memory .* sampling") as refusal:
        net.posterior()
    assert refusal.value.reason == Reason.TOO_LARGE
    for _ in range(12):
        assert sum(net.posterior("g3_3")["g3_3"].values()) == pytest.approx(1)
    with pytest.raises(Error, match="joint distribution of 1600 variables"):
        net.joint()
    with pytest.raises(Error, match=r"about 10\^482 terms"):
        net.enumerate("g0_0")


def test_marginals_in_groups_match_those_of_one_plan():
    for seed in range(100):
        net, random = random_network(seed, most=14), np.random.default_rng(seed)
        findings = net.variables.findings(**random_findings(net, random))
        pruner, targets = Pruner(families.lower(net.model)), random.permutation(len(net.model.nodes))[:9]
        log_evidence, result = pruner._in_groups(findings, targets, math.inf)
        expected = pruner.marginals(findings, targets, len(result))
        assert log_evidence == pytest.approx(expected[0])
        assert log_evidence == -math.inf or result == pytest.approx(expected[1])


def test_many_unobserved_effects_do_not_tie_their_causes_together():
    causes = [Node(f"c{i}", YES_NO, (), [0.2, 0.8]) for i in range(40)]
    both = [[[1, 0], [0, 1]], [[0, 1], [0, 1]]]
    effects = [Node(f"{a.name}{b.name}", YES_NO, (a.name, b.name), both) for a, b in combinations(causes, 2)]
    answer = network(*causes, *effects).posterior(evidence={"c0c1": "yes"})
    assert [answer[name]["yes"] for name in ("c1", "c1c2", "c2c3")] == pytest.approx([1, 0.2, 0.04])


def test_impossible_evidence_names_only_the_findings_at_fault():
    copies = [Node(f"copy{i}", YES_NO, ("coin",), np.eye(2)) for i in range(2)]
    others = [Node(f"other{i}", YES_NO, (), [0.5, 0.5]) for i in range(30)]
    net = network(Node("coin", YES_NO, (), [0.5, 0.5]), *others, *copies)
    evidence = {node.name: "yes" for node in others + copies} | {"copy1": "no"}
    with pytest.raises(Error, match="impossible: copy0=yes and copy1=no cannot hold together"):
        net.posterior("other3", evidence)


def test_a_decision_network_answers_what_its_open_decisions_do_not_touch():
    net = network(
        Node("rain", YES_NO, (), [0.3, 0.7]),
        Node("umbrella", YES_NO, ("rain",), role=Role.DECISION),
        Node("wet", YES_NO, ("rain", "umbrella"), [[[0.1, 0.9], [1, 0]], [[0, 1], [0, 1]]]),
        Node("joy", (), ("wet",), [0, 1], role=Role.UTILITY),
    )
    assert list(net.posterior()) == ["rain"]
    assert net.posterior(evidence={"umbrella": "yes"})["wet"]["yes"] == pytest.approx(0.03)
    assert net.enumerate("wet", {"umbrella": "yes"}).outcomes[0].probability == pytest.approx(0.03)
    for _ in range(12):
        assert net.posterior(evidence={"rain": "yes"}).evidence_probability == pytest.approx(0.3)
    with pytest.raises(Error, match="depends on how umbrella is decided"):
        net.posterior("wet")


def test_a_rare_noisy_effect_keeps_its_digits():
    text = (
        "nodes:\n  A: {table: {yes: 1, no: 0}}\n  B: {states: [yes, no], noisy_or: {A: 1e-18}, leak: 1e-20}"
    )
    posterior = Network(read("m.yaml", text)).posterior("B")
    assert posterior["B"]["yes"] == pytest.approx(1.01e-18, rel=1e-12, abs=0)


def test_a_row_of_zeros_that_can_happen_is_refused():
    text = """
    nodes:
      D: {options: [a, b]}
      A: {table: {a: 0.5, b: 0.5}}
      R: {states: [x, y], parents: [D, A], table: {b: {a: [0, 0]}}, otherwise: [0.3, 0.7]}
    """
    with pytest.raises(Error, match="R given D = b, A = a are all zero"):
        Network(read("m.yaml", text))
