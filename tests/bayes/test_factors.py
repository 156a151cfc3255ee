"""The factor layer against NumPy's einsum."""

import math
from itertools import pairwise

import numpy as np
import pytest

from thence.errors import Error, Reason
from thence_kb.bayes.factors import (
    FactorGraph,
    elimination_order,
    plan_beliefs,
    plan_marginals,
    plan_maximum,
    plan_total,
)
from thence_kb.bayes.factors.search import branch_and_bound
from thence_kb.budget import Budget


def random_product(seed, most_variables=7, largest=4):
    """A graph with every variable in some factor, its values, and their product as one table."""
    random = np.random.default_rng(seed)
    sizes = random.integers(1, largest + 1, random.integers(1, most_variables + 1))
    count = len(sizes)
    scopes = [random.permutation(count)[: random.integers(5)].tolist() for _ in range(random.integers(12))]
    scopes += [[v] for v in range(count) if not any(v in scope for scope in scopes)]
    tables = [random.random(sizes[scope]) * (random.random(sizes[scope]) > 0.1) for scope in scopes]
    joint = np.ones(sizes)
    for table, scope in zip(tables, scopes, strict=True):
        joint = np.einsum(joint, range(count), table, scope, range(count))
    graph = FactorGraph.of(sizes, scopes)
    return graph, graph.pack(tables), joint


def onto(joint, axes):
    return np.einsum(joint, range(joint.ndim), [int(axis) for axis in axes])


def spread(graph, values):
    """The same product, but with two more factors whose entries are too far apart for scaling."""
    tilt = np.resize([1e-200, 1e200], graph.sizes[0])
    return graph.with_unary([0, 0]), np.concatenate((values, tilt, 1 / tilt))


@pytest.mark.parametrize("in_logs", [False, True])
@pytest.mark.parametrize(("seeds", "largest"), [(300, 4), (25, 11)])
def test_every_plan_matches_the_full_product(seeds, largest, in_logs):
    for seed in range(seeds):
        graph, values, joint = random_product(seed, largest=largest)
        if in_logs:
            graph, values = spread(graph, values)
        chosen = np.random.default_rng(seed).permutation(joint.ndim)[: seed % 4]
        total = joint.sum()
        if total == 0:
            assert plan_total(graph, chosen).run(values)[0] == -math.inf
            continue
        for plan, expected in [
            (plan_total(graph, chosen), [onto(joint, chosen)]),
            (plan_marginals(graph, chosen), [onto(joint, [v]) for v in chosen]),
            (
                plan_beliefs(graph, range(len(graph))),
                [onto(joint, graph.scope(f)) for f in range(len(graph))],
            ),
        ]:
            log_total, result = plan.run(values)
            assert log_total == pytest.approx(math.log(total), abs=1e-10)
            np.testing.assert_allclose(result * total, np.concatenate([[], *expected], axis=None), rtol=1e-10)
        for variables in (chosen, np.arange(joint.ndim)):
            log_best, states = plan_maximum(graph, variables).best(values)
            table = onto(joint, variables)
            assert math.exp(log_best) == pytest.approx(table.max())
            assert table[tuple(states[variables])] == pytest.approx(table.max())


def test_a_long_chain_neither_underflows_nor_overflows():
    steps = 20_000
    graph = FactorGraph.of([2] * (steps + 1), [[v, v + 1] for v in range(steps)])
    plan = plan_marginals(graph, [0, steps])
    for entry in (1e-5, 1e5):
        log_total, result = plan.run(np.full(4 * steps, entry))
        assert log_total == pytest.approx(math.log(2) + steps * math.log(2 * entry))
        np.testing.assert_allclose(result, 0.5)


def test_an_order_respects_stages():
    graph, _, _ = random_product(3, most_variables=12, largest=2)
    stages = np.arange(len(graph.sizes)) % 3
    order = elimination_order(graph, stages)
    assert sorted(order) == list(range(len(stages)))
    assert list(stages[order]) == sorted(stages)


def test_a_grid_is_swept_whatever_its_numbering():
    cells = np.random.default_rng(0).permutation(400).reshape(20, 20)
    pairs = [pair for lines in (cells, cells.T) for line in lines for pair in pairwise(line)]
    assert plan_total(FactorGraph.of([2] * 400, pairs)).work < 400 * 2**19


def complete_graph(count):
    return FactorGraph.of([2] * count, [[a, b] for a in range(count) for b in range(a)])


@pytest.mark.parametrize("count", [40, 200])
def test_a_plan_too_large_is_refused_with_its_size(count):
    with pytest.raises(Error, match=r"needs .* GiB .* sampling") as refusal:
        plan_total(complete_graph(count))
    assert refusal.value.reason == Reason.TOO_LARGE


def test_a_long_run_resumes_where_it_paused_and_heeds_the_deadline():
    graph = complete_graph(24)
    plan, values = plan_marginals(graph, range(24)), np.ones(graph.offsets[-1])
    log_total, result = plan.run(values)
    assert log_total == pytest.approx(24 * math.log(2))
    np.testing.assert_allclose(result, 0.5)
    with Budget(seconds=0), pytest.raises(Error, match="time limit"):
        plan.run(values)


def test_branch_and_bound_finds_the_marginal_maximum():
    for seed in range(150):
        graph, values, joint = random_product(seed)
        random = np.random.default_rng(seed)
        chosen, order = random.permutation(joint.ndim)[: 1 + seed % 5], random.permutation(joint.ndim)
        log_best, states = branch_and_bound(graph, values, chosen, order, math.inf)
        table = onto(joint, chosen)
        assert math.exp(log_best) == pytest.approx(table.max()) == table[tuple(states[chosen])]
