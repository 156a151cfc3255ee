"""The checker must refuse what does not follow. Every other test shows it accepting real proofs."""

import random

import pytest

import thence
from tests.logic import twins
from thence_kb.logic.checker import check_inferences, check_leaves, check_model
from thence_kb.logic.checker.evaluation import Evaluator
from thence_kb.logic.clausify import Clausifier
from thence_kb.logic.steps import Rule, Step
from thence_kb.logic.structures import Structure

A, B = ("a",), ("b",)


def clause(text):
    """With x, y and z as 0, 1 and 2, and N and M as names of split parts."""
    parts = twins.sentence(f"Dummy(x, y, z) ∨ {text}").formula.parts[1:] if text else ()
    literals = [(not part.parts, part.atom or part.parts[0].atom) for part in parts]
    return tuple(
        (sign, (f"$split{atom[0]}",) if atom in [("n",), ("m",)] else atom) for sign, atom in literals
    )


def step(rule, conclusion, *parents, unifier=()):
    given = [
        Step(Rule.DEFINITION if p.startswith(("¬N", "¬M", "N ∨")) else Rule.INPUT, clause(p)) for p in parents
    ]
    return Step(rule, clause(conclusion), tuple(given), unifier)


@pytest.mark.parametrize(
    ("rule", "right", "wrong", "parents", "unifier"),
    [
        (Rule.RESOLUTION, "Q(A)", "Q(B)", ["¬P(x) ∨ Q(x)", "P(A)"], ({0: A}, {})),
        (Rule.RESOLUTION, "Q ∨ ¬Q", "", ["P ∨ Q", "¬P ∨ ¬Q"], ()),
        (Rule.RESOLUTION, "Q", "R", ["A = B ∨ Q", "B ≠ A"], ()),
        (Rule.RESOLUTION_CHAIN, "R", "", ["P ∨ R", "¬P ∨ Q", "¬Q"], ()),
        (Rule.FACTORING, "P(A)", "P(x)", ["P(x) ∨ P(A)"], ({0: A},)),
        (Rule.SUPERPOSITION, "P(B, A) ∨ Q", "P(B, A)", ["P(A, A)", "A = B ∨ Q"], ()),
        (Rule.DEMODULATION, "¬P(F(B))", "P(F(B))", ["¬P(F(A))", "A = B"], ()),
        (Rule.DEMODULATION, "A", "B", ["A", "A = B"], ()),
        (Rule.EQUALITY_RESOLUTION, "P(A)", "P(x)", ["x ≠ A ∨ P(x)"], ({0: A},)),
        (Rule.EQUALITY_FACTORING, "B ≠ C ∨ A = C", "A = C", ["A = B ∨ A = C"], ()),
        (Rule.DISTINCT_OBJECTS, "1 ≠ 2", "1 ≠ A", [], ()),
        (Rule.DISTINCT_OBJECTS, '"1" ≠ 1', "1 ≠ 1.0", [], ()),
        (Rule.SPLIT, "N ∨ M", "N", ["P(x) ∨ Q(y)", "¬N ∨ P(x)", "¬M ∨ Q(x)"], ({}, {}, {0: 1})),
    ],
)
def test_each_rule_allows_its_conclusion_and_no_stronger_one(rule, right, wrong, parents, unifier):
    check_inferences(step(rule, right, *parents, unifier=unifier))
    with pytest.raises(thence.InternalError):
        check_inferences(step(rule, wrong, *parents, unifier=unifier))


@pytest.mark.parametrize(
    "wrong",
    [
        step(Rule.SPLIT, "N ∨ M", "P(x) ∨ Q(x)", "¬N ∨ P(x)", "¬M ∨ Q(x)"),
        step(Rule.SPLIT, "N", "P(A)", "¬N ∨ P(x)", unifier=({}, {0: A})),
        step(Rule.SPLIT, "N ∨ Q(x)", "P(x) ∨ Q(x)", "¬N ∨ P(x)"),
        step(Rule.RESOLUTION, "P ∨ Q", "¬N ∨ P", "N ∨ Q"),
        step(Rule.DEFINITION, "N ∨ P(x)"),
    ],
    ids=["shared variable", "instance", "variable shared with the rest", "two meanings", "open converse"],
)
def test_unsound_splitting_is_refused(wrong):
    with pytest.raises(thence.InternalError):
        check_inferences(wrong)


@pytest.mark.parametrize(
    ("text", "forged"),
    [
        ("∀x: P(x) ⇒ Q(x)", ((True, ("q", 0)),)),
        ("∀x: ∃y: R(x, y)", ((True, ("r", 0, ("$sk1",))),)),
        ("∀x: ∃y: R(x, y)", ((True, ("r", 0, 0)),)),
        ("P ⇔ Q", ((True, ("p",)), (True, ("q",)))),
    ],
)
def test_a_leaf_must_follow_from_its_sentence(text, forged):
    given = Clausifier().convert(twins.sentence(text))[0]
    check_leaves([given])
    with pytest.raises(thence.InternalError):
        check_leaves([given._replace(clause=forged)])


def test_two_sentences_may_not_share_a_witness():
    leaves = [Clausifier().convert(twins.sentence(text))[0] for text in ("∃x: P(x)", "∃x: ¬P(x)")]
    with pytest.raises(thence.InternalError):
        check_leaves(leaves)


def test_evaluation_agrees_with_enumeration():
    rng = random.Random(3)
    for _ in range(600):
        formula = twins.sentence(twins.random_text(rng, 5, functions=True)).formula
        meaning = {cell: rng.choice(values) for cell, values in twins.cells(formula.atoms(), 3).items()}
        structure = Structure(3)
        for (symbol, *row), value in meaning.items():
            if value is True:
                structure.predicates.setdefault((symbol, len(row)), set()).add(tuple(row))
            elif value is not False:
                structure.functions.setdefault((symbol, len(row)), {})[tuple(row)] = value
        assert Evaluator(structure, {}).holds(formula) == twins.is_true(formula, 3, meaning)


@pytest.mark.parametrize("text", ["P(x)", "P(1) ∧ P(2)"])
def test_a_false_model_is_refused(text):
    with pytest.raises(thence.InternalError):
        check_model(Structure(2, {}, {("p", 1): {(0,)}}), [(twins.sentence(text), True)])
