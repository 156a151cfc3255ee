"""Decisions, beside pyAgrum's ShaferShenoyLIMIDInference: `python -m bench.decision`."""

import math
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyagrum.influence_diagram as agrum

import thence
from bench.report import SHARED_DATA, duration, median_seconds, print_table, ratio
from thence.files import read_source
from thence_kb.decision import Diagram
from thence_kb.networks import read_model, write_model
from thence_kb.networks.build import build_model
from thence_kb.networks.model import Model, Node, Role

Case = dict[str, str]
CASES = 40


def generated(size: int, decisions: int, seed: int) -> Model:
    """Each node has up to three parents among the eight before it, and the decisions are spread evenly."""
    rng, utilities = np.random.default_rng(seed), size // 10
    count = size - utilities
    places = {count * (index + 1) // (decisions + 1) for index in range(decisions)}
    nodes: list[Node] = []
    last: list[str] = []

    def some(before: int, least: int, most: int) -> list[Node]:
        near = nodes[max(0, before - 8) : before]
        return [near[index] for index in rng.permutation(len(near))[: rng.integers(least, most + 1)]]

    for place in range(count):
        states = tuple(f"s{state}" for state in range(rng.integers(2, 4)))
        if place in places:
            seen = dict.fromkeys([*last, *(parent.name for parent in some(place, 1, 2))])
            nodes.append(Node(f"D{place}", states, tuple(seen), role=Role.DECISION))
            last = [f"D{place}"]
        else:
            parents = some(place, 1, 3)
            table = rng.dirichlet(np.ones(len(states)), [len(parent.states) for parent in parents])
            nodes.append(Node(f"C{place}", states, tuple(parent.name for parent in parents), table))
    # pyAgrum can return too low an MEU if a decision affects no utility, so each is given one.
    scopes = [[nodes[place], nodes[place + 1]] for place in sorted(places)]
    others = utilities - decisions
    scopes += [some(count * (index + 1) // others, 2, 3) for index in range(others)]
    for index, parents in enumerate(scopes):
        table = rng.uniform(-100, 100, [len(parent.states) for parent in parents])
        nodes.append(Node(f"U{index}", (), tuple(parent.name for parent in parents), table, Role.UTILITY))
    return build_model(f"generated, {size} nodes, {decisions} decisions", nodes)


def process(stages: int) -> Model:
    rng, states = np.random.default_rng(0), tuple("abcd")
    nodes = [Node("S0", states, table=np.full(4, 0.25))]
    for t in range(stages):
        parents = (f"S{t}", f"D{t}")
        nodes += [
            Node(f"D{t}", ("x", "y", "z"), (f"S{t}",), role=Role.DECISION),
            Node(f"R{t}", (), parents, rng.normal(size=(4, 3)), Role.UTILITY),
            Node(f"S{t + 1}", states, parents, rng.dirichlet(np.ones(4), (4, 3))),
        ]
    return build_model("process", nodes)


def treated_hepar2() -> Model:
    network = read_model(read_source(next((SHARED_DATA / "networks").glob("hepar2.bif*"))))
    treat = Node("Treat", ("yes", "no"), role=Role.DECISION)
    outcome = Node("Outcome", (), ("Treat", "PBC"), np.array([[70, 55], [10, 100.0]]), Role.UTILITY)
    return build_model("hepar2", [*network.nodes.values(), treat, outcome])


def in_pyagrum(model: Model) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "diagram.bifxml")
        path.write_text(write_model(model, ".xml"))
        return agrum.loadID(str(path))


def engine_for(diagram: Any, order: Iterable[str]) -> Any:
    engine = agrum.ShaferShenoyLIMIDInference(diagram)
    engine.addNoForgettingAssumption(list(order))
    return engine


def peers_meu(engine: Any, case: Case) -> float:
    engine.eraseAllEvidence()
    for name, state in case.items():
        engine.addEvidence(name, state)
    engine.makeInference()
    return float(engine.MEU()["mean"])


def fresh_cases(diagram: Diagram) -> list[Case]:
    """Evidence on a tenth of the variables, or at least one, of those that no decision affects.

    Each case differs from the one before. If the decisions affect everything, the first one is fixed.
    """
    rng, problem, nodes = np.random.default_rng(1), diagram.decide().problem, diagram.model.nodes
    names = problem.graph.names
    free = [name for name in names if name not in problem.affected_names] or [names[problem.open[0]]]
    cases: list[Case] = []
    while len(cases) < CASES:
        chosen = rng.permutation(free)[: math.ceil(len(names) / 10)].tolist()
        case = {name: str(rng.choice(nodes[name].states)) for name in chosen}
        try:
            diagram.decide(case)
        except thence.InvalidInput:
            continue
        if [case] != cases[-1:]:
            cases.append(case)
    return cases


def per_case(solve: Callable[[Case], object], cases: Sequence[Case]) -> float:
    return median_seconds(lambda: list(map(solve, cases)), allowance=0.4) / len(cases)


def resolving(models: Sequence[Model], kb: thence.KnowledgeBase) -> Iterator[list[object]]:
    ratios = []
    for model in models:
        diagram, theirs = Diagram(model), in_pyagrum(model)
        cases, engine = fresh_cases(diagram), engine_for(theirs, diagram.decide().policy)
        kb.load(thence.Source("diagram.yaml", write_model(model, ".yaml").encode()))
        remote = kb.network("diagram")
        remote.decide()
        few = cases if median_seconds(lambda: peers_meu(engine, cases[0]), 0) < 0.02 else cases[:4]  # noqa: B023
        agree = sum(
            math.isclose(peers_meu(engine, c), diagram.decide(c).expected_utility, rel_tol=1e-6) for c in few
        )
        peer = per_case(lambda case: peers_meu(engine, case), few)  # noqa: B023
        ours = per_case(lambda case: diagram.decide(case).expected_utility, cases)  # noqa: B023
        served = per_case(lambda case: remote.decide(case, policy=False), cases)  # noqa: B023
        ratios.append(peer / ours)
        yield [
            model.name,
            duration(peer),
            duration(ours),
            ratio(ratios[-1]),
            duration(served),
            f"{agree} of {len(few)}",
        ]
    yield ["geometric mean (target 10×)", "", "", ratio(statistics.geometric_mean(ratios)), "", ""]
    yield ["least (target 2×)", "", "", ratio(min(ratios)), "", ""]


def ranking(kb: thence.KnowledgeBase) -> Iterator[list[object]]:
    model = treated_hepar2()
    diagram, theirs = Diagram(model), in_pyagrum(model)
    names = [name for name, node in model.nodes.items() if node.role is Role.CHANCE]

    def peers_values() -> dict[str, float]:
        plain, values = peers_meu(engine_for(theirs, ["Treat"]), {}), {}
        for name in names:
            theirs.addArc(name, "Treat")
            values[name] = peers_meu(agrum.ShaferShenoyLIMIDInference(theirs), {}) - plain
            theirs.eraseArc(name, "Treat")
        return values

    expected, found = peers_values(), diagram.rank_observations().observations
    gap = max(abs(each.value - expected[each.variables[0]]) for each in found)
    peer = median_seconds(peers_values, 1)
    kb.load(thence.Source("hepar2.yaml", write_model(model, ".yaml").encode()))
    ways: dict[str, Callable[[], object]] = {
        "library (target 100×)": diagram.rank_observations,
        "library, planning included": lambda: Diagram(model).rank_observations(),
        "through gRPC, with every outcome": kb.network("hepar2").rank_observations,
    }
    for way, work in ways.items():
        ours = median_seconds(work)
        yield [way, duration(peer), duration(ours), ratio(peer / ours), f"{gap:.0e}"]


def stages() -> Iterator[list[object]]:
    for count in (25, 50, 100, 200, 500, 2000):
        model = process(count)
        first = median_seconds(lambda: Diagram(model).decide())  # noqa: B023
        diagram, peer = Diagram(model), "not run: too slow"
        diagram.decide()
        again = per_case(diagram.decide, [{"S0": state} for state in "abcd"])
        if count <= 25:
            theirs, order = in_pyagrum(model), [f"D{t}" for t in range(count)]
            for before, after in zip(order, order[1:], strict=False):  # noqa: RUF007
                theirs.addArc(before, after)
            started = time.perf_counter()
            peers_meu(engine_for(theirs, order), {})
            peer = duration(time.perf_counter() - started)
        yield [count, peer, duration(first), duration(first / count), duration(again)]


def batch(kb: thence.KnowledgeBase) -> Iterator[list[object]]:
    model, rng, rows = treated_hepar2(), np.random.default_rng(2), 50_000
    names = [name for name, node in model.nodes.items() if node.role is Role.CHANCE][-20:]
    table = {name: rng.choice([*model.nodes[name].states, ""], rows).tolist() for name in names}
    cases = [{name: column[row] for name, column in table.items() if column[row]} for row in range(10)]
    engine = engine_for(in_pyagrum(model), ["Treat"])
    peer = per_case(lambda case: peers_meu(engine, case), cases)
    ours = median_seconds(lambda: kb.network("hepar2").decide_table(table), 2) / rows
    yield [
        f"hepar2, {rows:,} rows of {len(names)} findings",
        duration(peer),
        duration(ours),
        ratio(peer / ours),
    ]


def main() -> None:
    shared = [read_model(read_source(path)) for path in sorted((SHARED_DATA / "decisions").glob("*.bifxml"))]
    made = [generated(size, decisions, size) for size in (50, 100, 200) for decisions in (1, 2, 4)]
    with thence.local() as client:
        kb = client.kb("bench", create=True)
        header = ["diagram", "pyAgrum", "Thence", "ratio", "Thence through gRPC", "MEUs that agree"]
        print_table("Solving again under new evidence", header, resolving(shared + made, kb))
        header = ["way", "pyAgrum, once for each variable", "Thence", "ratio", "largest difference"]
        print_table("Ranking every variable of hepar2 by VPI", header, ranking(kb))
        header = ["table", "pyAgrum", "Thence through gRPC", "ratio"]
        print_table("Deciding for a table, for each row", header, batch(kb))
    header = ["stages", "pyAgrum", "Thence, planning included", "for each stage", "again under new evidence"]
    print_table("A fully observed process", header, stages())


if __name__ == "__main__":
    main()
