"""Diagrams for the tests, written out or drawn at random."""

import numpy as np

from thence_kb.networks.build import build_model
from thence_kb.networks.model import Node, Role


def chance(name, states, table, *parents):
    return Node(name, tuple(states.split()), parents, np.array(table, float))


def choice(name, options, *parents):
    return Node(name, tuple(options.split()), parents, role=Role.DECISION)


def utility(name, table, *parents):
    return Node(name, (), parents, np.array(table, float), Role.UTILITY)


def model_of(*nodes, order=()):
    return build_model("test", nodes, decision_order=order)


def random_model(rng, most_chance=6, most_decisions=3, most_states=3):
    """With impossible branches, ties, negative utilities and one-state variables. Its order is stated."""
    roles = [Role.CHANCE] * rng.integers(1, most_chance + 1) + [Role.DECISION] * rng.integers(
        1, most_decisions + 1
    )
    nodes = []
    for index in rng.permutation(len(roles)):
        parents = _some(rng, nodes, 2)
        count = 1 if rng.random() < 0.04 else rng.integers(2, most_states + 1)
        states = " ".join(f"s{state}" for state in range(count))
        if roles[index] is Role.DECISION:
            nodes.append(choice(f"D{len(nodes)}", states, *(parent.name for parent in parents)))
            continue
        table = rng.random([*(len(parent.states) for parent in parents), count])
        table[(table < 0.25) & (table < table.max(axis=-1, keepdims=True))] = 0
        table /= table.sum(axis=-1, keepdims=True)
        nodes.append(chance(f"C{len(nodes)}", states, table, *(parent.name for parent in parents)))
    utilities = []
    for index in range(rng.integers(1, 5)):
        parents = _some(rng, nodes, 3)
        shape = [len(parent.states) for parent in parents]
        table = rng.integers(-3, 3, shape) if rng.random() < 0.4 else rng.normal(-5, 20, shape)
        utilities.append(utility(f"U{index}", table, *(parent.name for parent in parents)))
    everything = nodes + utilities
    order = [node.name for node in nodes if node.role is Role.DECISION]
    return model_of(*(everything[index] for index in rng.permutation(len(everything))), order=order)


def _some(rng, nodes, most):
    count = min(len(nodes), max(rng.integers(0, most + 1, 2)))
    return [nodes[index] for index in rng.permutation(len(nodes))[:count]]


def affected(model, decisions):
    """The decisions, and the chance variables that depend on them."""
    found = set(decisions)
    for name in model.parents_first:
        if model.nodes[name].role is Role.CHANCE and found.intersection(model.nodes[name].parents):
            found.add(name)
    return found


def random_findings(rng, model):
    """Keyword arguments that come no earlier than they may, though they can be impossible."""

    def some_states(names, share):
        return {name: str(rng.choice(model.nodes[name].states)) for name in names if rng.random() < share}

    fixed = some_states(model.decision_order, 0.2)
    variables = [name for name, node in model.nodes.items() if node.role is Role.CHANCE]
    do = some_states(variables, 0.05)
    later = affected(model, set(model.decision_order) - set(fixed))
    free = [name for name in variables if name not in later and name not in do]
    likelihood = {
        name: {state: rng.random() for state in model.nodes[name].states} for name in some_states(free, 0.1)
    }
    return {"evidence": some_states(free, 0.25), "fixed": fixed, "likelihood": likelihood, "do": do}


def process(stages, seed=0):
    """A fully observed process, and its value by backward induction."""
    rng = np.random.default_rng(seed)
    moves, rewards = rng.dirichlet(np.ones(3), (3, 2)), rng.normal(size=(3, 2))
    nodes, values = [chance("S0", "a b c", [0.2, 0.3, 0.5])], np.zeros(3)
    for t in range(stages):
        nodes += [
            choice(f"D{t}", "stay go", f"S{t}"),
            utility(f"R{t}", rewards, f"S{t}", f"D{t}"),
            chance(f"S{t + 1}", "a b c", moves, f"S{t}", f"D{t}"),
        ]
        values = (rewards + moves @ values).max(axis=1)
    return model_of(*nodes), values @ [0.2, 0.3, 0.5]
