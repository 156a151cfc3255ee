"""Networks to test on."""

import numpy as np

from thence_kb.bayes import Network
from thence_kb.networks.build import build_model
from thence_kb.networks.model import Node, NoisyMax

YES_NO = ("yes", "no")


def network(*nodes):
    return Network(build_model("test", nodes))


def random_rows(random, shape):
    """Distributions with zeros, certainties and repeats, as real tables have."""
    rows = random.random(shape) if random.random() < 0.5 else random.integers(0, 3, shape).astype(float)
    rows[..., 0] += rows.sum(axis=-1) == 0
    return rows / rows.sum(axis=-1, keepdims=True)


def random_network(seed, most=7):
    random, nodes = np.random.default_rng(seed), []
    for index in range(random.integers(1, most + 1)):
        size = random.choice([1, 2, 2, 2, 3])
        parents = [nodes[at] for at in random.permutation(index)[: random.integers(5)]]
        sizes = [len(parent.states) for parent in parents]
        if parents and size > 1 and random.random() < 0.3:
            table = NoisyMax(
                tuple(random_rows(random, (n, size)) for n in sizes), random_rows(random, (size,))
            )
        else:
            table = random_rows(random, (*sizes, size))
        nodes.append(Node(f"v{index}", tuple("abc"[:size]), tuple(parent.name for parent in parents), table))
    return network(*(nodes[at] for at in random.permutation(len(nodes))))


def random_findings(net, random):
    findings = {"evidence": {}, "likelihood": {}, "do": {}}
    for node in net.model.nodes.values():
        kind = random.random()
        if kind < 0.3:
            findings["evidence" if kind < 0.25 else "do"][node.name] = str(random.choice(node.states))
        if random.random() < 0.15:
            findings["likelihood"][node.name] = list(5 * random_rows(random, (len(node.states),)))
    return findings


def naive_bayes(features):
    """A fair coin and many readings of it, each right nine times in ten."""
    readings = [Node(f"f{i}", YES_NO, ("coin",), [[0.9, 0.1], [0.1, 0.9]]) for i in range(features)]
    return network(Node("coin", YES_NO, (), [0.5, 0.5]), *readings)


def noisy_or(priors, strengths, leak):
    causes = [Node(f"c{i}", YES_NO, (), [p, 1 - p]) for i, p in enumerate(priors)]
    table = NoisyMax(tuple(np.array([[s, 1 - s], [0, 1]]) for s in strengths), np.array([leak, 1 - leak]))
    return network(*causes, Node("effect", YES_NO, tuple(cause.name for cause in causes), table))


def grid(side):
    """Each cell depends on those above it and to its left, so the treewidth is `side`."""
    random, nodes = np.random.default_rng(0), []
    for row in range(side):
        for column in range(side):
            parents = [f"g{r}_{c}" for r, c in ((row - 1, column), (row, column - 1)) if min(r, c) >= 0]
            table = random.dirichlet([1, 1], [2] * len(parents))
            nodes.append(Node(f"g{row}_{column}", YES_NO, tuple(parents), table))
    return network(*nodes)
