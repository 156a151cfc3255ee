"""Small tables for the tests."""

import csv
import io

import numpy as np

from thence_kb.learning.dataset import Columns, read_dataset
from thence_kb.tables import read_table


def as_table(columns):
    file = io.StringIO()
    csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return read_table("t.csv", io.BytesIO(file.getvalue().encode()))


def as_dataset(columns, target=None, **options):
    return read_dataset(as_table(columns), Columns(**options), target)


def with_blanks(columns, share, seed=0):
    random = np.random.default_rng(seed)
    return {
        name: ["?" if random.random() < share else cell for cell in cells] for name, cells in columns.items()
    }


def sprinkler(rows, seed=0):
    """cloudy -> sprinkler, cloudy -> rain, and both of those -> wet."""
    draws = np.random.default_rng(seed).random((4, rows))
    cloudy = draws[0] < 0.5
    on, rain = draws[1] < np.where(cloudy, 0.1, 0.5), draws[2] < np.where(cloudy, 0.8, 0.2)
    wet = draws[3] < 1 - 0.95 * np.where(on, 0.1, 1) * np.where(rain, 0.15, 1)
    drawn = {"cloudy": cloudy, "sprinkler": on, "rain": rain, "wet": wet}
    return {name: np.where(cells, "yes", "no").tolist() for name, cells in drawn.items()}


SPRINKLER = {"sprinkler": ["cloudy"], "rain": ["cloudy"], "wet": ["sprinkler", "rain"]}


def mixed(rows, seed, labels=tuple("abcdefg"), classes=("p", "q", "r")):
    """Numbers and labels with gaps, and a class that depends on them, with noise."""
    random = np.random.default_rng(seed)
    x, n = random.normal(size=rows).round(2), random.integers(-3, 4, rows)
    many, few = random.integers(len(labels), size=rows), random.integers(3, size=rows)
    own = (x > 0.3) + (many % 2) * (n > 0) + (few == 1) + (random.random(rows) < 0.15)
    features = {"x": x.tolist(), "n": n.tolist(), "many": [labels[at] for at in many]}
    features["few"] = [("TRUE", "none", "1")[at] for at in few]
    return with_blanks(features, 0.1, seed) | {"class": [classes[at % len(classes)] for at in own]}
