"""A table of cases gives what asking for each row gives."""

import io

import numpy as np
import pytest
from pytest import approx

import thence
from tests.decision.diagrams import random_model
from thence_kb.decision import Diagram, cases
from thence_kb.tables import read_table


@pytest.mark.parametrize("limited_memory", [False, True])
@pytest.mark.parametrize("seed", range(25))
def test_each_row_gets_its_own_answer_or_error(seed, limited_memory):
    rng = np.random.default_rng(seed)
    diagram = Diagram(model := random_model(rng))
    names = diagram.lowered.graph.names
    rows = [
        {name: str(rng.choice(model.nodes[name].states)) for name in names if rng.random() < 0.3}
        for _ in range(30)
    ]
    text = "\n".join(
        [f"id,{','.join(names)}", *(f"x,{','.join(row.get(name, '') for name in names)}" for row in rows)]
    )
    table = read_table("cases.csv", io.BytesIO(text.encode()))
    pages = cases.decide_table(diagram, table, limited_memory=limited_memory)
    answers = [(row, page.errors.get(at)) for page in pages for at, row in enumerate(page.probabilities)]
    for line, (row, (numbers, failure)) in enumerate(zip(rows, answers, strict=True), start=2):
        try:
            solution = diagram.decide(row, limited_memory=limited_memory)
        except thence.Error as fault:
            assert (failure.reason, failure.position.line) == (fault.reason, line)
            assert np.isnan(numbers).all()
            continue
        options = numbers[cases.OPTIONS :]
        assert numbers[cases.UTILITY] == approx(solution.expected_utility)
        assert list(options[~np.isnan(options)]) == approx(list(solution.options.values()))
        if solution.decision:
            assert names[int(numbers[cases.DECISION])] == solution.decision
            assert list(solution.options)[int(numbers[cases.CHOICE])] == solution.best
