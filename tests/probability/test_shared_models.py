"""ProbLog's own test models, and the programs that grow, through gRPC."""

import json
import re
import runpy

import pytest

import thence

REASONS = {
    "UnknownClause": "UNKNOWN_PREDICATE",
    "InconsistentEvidenceError": "IMPOSSIBLE_EVIDENCE",
    "NonGroundQuery": "INVALID_MODEL",
    "NegativeCycle": "INVALID_MODEL",
    "IndirectCallCycleError": "INVALID_MODEL",
    "CallModeError": "PROLOG_EXCEPTION",
}
AS_IN_SWI_PROLOG = {"is_list_002": 0.0}


def respelled(answers):
    """Without the spaces, quotes and names of variables in which ProbLog's printing differs."""
    return {re.sub(r"\b(X\d+|[A-Z])\b", "_", re.sub(r"[ ']", "", text)): p for text, p in answers.items()}


def disagreement(kb, expected):
    try:
        if "strategy" in expected:
            found = kb.best_strategy()
            same = found == expected["strategy"] or expected["optimal_strategies"] > 1
            return None if same and found.expected_utility == pytest.approx(expected["score"]) else found
        found = respelled(kb.probabilities())
    except thence.Error as fault:
        return None if fault.reason == REASONS.get(expected.get("error")) else fault
    wanted = {text: AS_IN_SWI_PROLOG.get(text, p) for text, p in respelled(expected).items()}
    return None if "error" not in expected and found == pytest.approx(wanted, rel=1e-9, abs=1e-12) else found


def test_problog_models(kb_of, shared_data):
    folder = shared_data / "problog"
    models = json.loads((folder / "expected.json").read_text())
    outcomes = {name: disagreement(kb_of((folder / name).read_text()), models[name]) for name in models}
    assert len(outcomes) == 75
    assert {name: found for name, found in outcomes.items() if found is not None} == {}


def test_programs_that_grow(kb_of, shared_data):
    folder = shared_data / "problog-scaling"
    makers = runpy.run_path(str(folder / "generate.py"))
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        kind, size = name.removesuffix(".pl").split("_")
        assert kb_of("\n".join(makers[kind](int(size)))).probabilities() == pytest.approx(expected), name
