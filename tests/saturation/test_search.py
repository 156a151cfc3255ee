"""The search as its callers see it: answers, limits, and problems of awkward sizes."""

from itertools import combinations

import pytest

from thence.errors import Error, Reason
from thence_kb.budget import Budget
from thence_kb.logic.checker import check_inferences
from thence_kb.logic.saturation import GaveUp, Refutation, Saturated, Search, attempt
from thence_kb.logic.saturation.engine import layout, splitting
from thence_kb.logic.saturation.strategies import Queue, Strategy
from thence_kb.logic.steps import ancestry
from thence_kb.logic.terms import ANSWER, room_to_recurse

A, B = ("a",), ("b",)
PLAIN = Strategy((Queue(4, symbol=2, variable=1), Queue(1)))
# Condensed detachment from one axiom: it never saturates, and never proves that anything at all holds.
ENDLESS = [
    ((False, ("t", ("i", 0, 1))), (False, ("t", 0)), (True, ("t", 1))),
    ((True, ("t", ("i", ("i", ("i", 0, 1), 2), ("i", ("i", 2, 0), ("i", 3, 0))))),),
    ((False, ("t", A)),),
]


def yes(*atom):
    return True, atom


def no(*atom):
    return False, atom


def refute(clauses, goals=(), strategies=None):
    outcome = Search(clauses, goals, strategies).advance(60)
    assert isinstance(outcome, Refutation)
    with room_to_recurse():
        check_inferences(outcome.step)
    return outcome.step


def answers(clauses):
    search, found = Search(clauses, {len(clauses) - 1}), []
    while isinstance(outcome := search.advance(60), Refutation):
        check_inferences(outcome.step)
        found.append(sorted(atom[1] for _, atom in outcome.step.clause))
    assert outcome == Saturated()
    return sorted(found)


def test_a_proof_holds_only_the_steps_used():
    clauses = [(yes("man", A),), (yes("man", B),), (no("man", 0), yes("mortal", 0)), (no("mortal", A),)]
    assert {step.index for step in ancestry(refute(clauses, {3})) if not step.parents} == {0, 2, 3}


@pytest.mark.parametrize("clause", [(), (no("=", A, A),), (no("=", 0, A), no("=", 1, 0))])
def test_a_false_input_is_refuted(clause):
    assert refute([(yes("p"),), clause]).clause == ()


@pytest.mark.parametrize("clauses", [[], [(yes("=", A, A),)], [(no("=", 0, ("f", 0)),)], [(yes("=", 0, 1),)]])
def test_trivial_sets_saturate(clauses):
    assert Search(clauses).advance(60) == Saturated()


def test_a_name_is_a_different_symbol_as_a_predicate_and_at_each_arity():
    clauses = [(yes("a"),), (yes("=", A, B),), (no("b"),), (no("a", A),), (no("a"), yes("a", ("a", B)))]
    assert Search(clauses).advance(60) == Saturated()


def test_each_answer_comes_once():
    question = (no("p", 0), yes(ANSWER, 0))
    assert answers([(yes("p", A),), (yes("p", B),), (yes("p", A), yes("p", B)), question]) == [[A], [B]]
    assert answers([(yes("p", A), yes("p", B)), question]) == [[A, B]]


def test_a_group_whose_squares_vanish_is_commutative():
    axioms = [
        (("*", ("*", 0, 1), 2), ("*", 0, ("*", 1, 2))),
        (("*", ("e",), 0), 0),
        (("*", 0, 0), ("e",)),
    ]
    clauses = [(yes("=", *sides),) for sides in axioms] + [(no("=", ("*", A, B), ("*", B, A)),)]
    assert refute(clauses, {3}).clause == ()


def test_the_solver_behind_splitting_proves_a_pigeonhole():
    holes = [(f"h{n}",) for n in range(5)]
    pigeons = [(f"p{n}",) for n in range(6)]
    clauses = [tuple(yes("in", pigeon, hole) for hole in holes) for pigeon in pigeons]
    clauses += [(no("in", one, 0), no("in", other, 0)) for one, other in combinations(pigeons, 2)]
    assert refute(clauses, (), [Strategy(PLAIN.queues, splitting=splitting.WHEN_DERIVED)]).clause == ()


def test_a_long_chain_makes_a_long_proof():
    clauses = [(yes("next", (f"c{n}",), (f"c{n + 1}",)),) for n in range(2000)]
    clauses += [(yes("p", ("c0",)),), (no("p", 0), no("next", 0, 1), yes("p", 1)), (no("p", ("c2000",)),)]
    assert len(ancestry(refute(clauses, {len(clauses) - 1}))) > 4000


def test_deep_terms_are_proved_about():
    deep = A
    for _ in range(900):
        deep = ("s", deep)
    assert refute([(yes("=", A, B),), (yes("p", deep),), (no("p", ("s", 0)), no("=", B, A))]).clause == ()


def test_a_clause_too_large_for_the_engine_forbids_saturation():
    wide = ("f", *[A] * layout.MAX_CELLS)
    assert Search([(yes("p", wide),), (no("p", 0),)]).advance(60) == GaveUp()


def test_a_unifier_of_exponential_size_forbids_saturation():
    left = ("p", *range(1, 41), *range(1, 41))
    right = ("p", *[("g", n, n) for n in range(40)], *range(1, 41))
    clauses = [((True, left), yes("q", 40)), ((False, right),), (no("q", A),)]
    assert Search(clauses, (), [PLAIN]).advance(60) == GaveUp()


def test_a_step_that_outgrows_its_memory_is_done_again(monkeypatch):
    monkeypatch.setattr(attempt, "_FIRST_ROOM", 0)
    assert refute([(yes("p", ("f", A, B)),), (yes("=", A, B),), (no("p", ("f", 0, 0)),)]).clause == ()


def test_a_search_resumes_and_counts():
    search = Search(ENDLESS, {2})
    assert search.counters.generated == 0
    assert search.advance(0) is None
    before = search.counters
    assert search.advance(0.05) is None
    assert before.generated < search.counters.generated
    assert 0 < search.counters.given <= search.counters.kept <= search.counters.generated


def test_the_deadline_and_cancellation_stop_a_search():
    with Budget(0.1), pytest.raises(Error) as late:
        Search(ENDLESS, {2}).advance(60)
    assert late.value.reason == Reason.DEADLINE_EXCEEDED
    with Budget() as budget:
        search = Search(ENDLESS, {2})
        search.advance(0)
        budget.cancel()
        with pytest.raises(Error) as cancelled:
            search.advance(60)
    assert cancelled.value.reason == Reason.CANCELLED


def test_a_search_gives_up_within_its_memory():
    with Budget(memory=8 << 20):
        assert Search(ENDLESS, {2}).advance(60) == GaveUp()
