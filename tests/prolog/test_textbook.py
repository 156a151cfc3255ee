"""Ordinary programs print the same, and give the same answers in the same order, as in swipl."""

import re
import subprocess
from pathlib import Path
from random import Random

import pytest

from tests.prolog.support import imported, program_of, restarted
from thence_kb.edits import Retract, Tell
from thence_kb.rules.answers import Question
from thence_kb.rules.program import Program

PROGRAMS = dict(
    section.split("\n", 1)
    for file in sorted(Path(__file__).with_name("textbook").glob("*.pl"))
    for section in file.read_text(encoding="utf-8").split("\n%% ")[1:]
)
MOST_ANSWERS = 30


def showing(goal):
    """A goal that prints each answer, or the kind of error."""
    show = rf"\+ \+ (copy_term_nat(({goal}), _Copy), numbervars(_Copy, 0, _), writeq(_Copy), nl)"
    return f"catch((({goal}), {show}), error(_Error, _), (writeq(_Error), nl))"


def printed_by_swipl(file, goal):
    script = f":- forall(limit({MOST_ANSWERS}, {showing(goal)}), true)."
    file.with_name("goal.pl").write_text(script, encoding="utf-8")
    load = f"set_prolog_flag(encoding, utf8), set_stream(user_output, encoding(utf8)), consult('{file}')"
    command = [
        "swipl",
        "-q",
        "-f",
        "none",
        "-g",
        f"{load}, consult('{file.with_name('goal.pl')}')",
        "-g",
        "halt(0)",
    ]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=60).stdout


def printed(program, goal):
    [page] = program.ask([Question(showing(goal))], limit=MOST_ANSWERS)
    assert not page.errors
    return "".join(output.text for output in page.output)


@pytest.mark.parametrize("name", PROGRAMS)
def test_it_runs_as_in_swipl_when_loaded_restarted_and_imported(name, tmp_path):
    file = tmp_path / "program.pl"
    file.write_text(PROGRAMS[name], encoding="utf-8")
    expected = {goal: printed_by_swipl(file, goal) for goal in re.findall(r"^%\? (.*)", PROGRAMS[name], re.M)}
    assert any(expected.values())
    program = program_of(PROGRAMS[name])
    for copy in (program, restarted(program), imported(program)):
        assert {goal: printed(copy, goal) for goal in expected} == expected


@pytest.mark.parametrize("name", PROGRAMS)
def test_it_runs_the_same_when_written_out_afresh(name):
    text = f"spare(1).\n{PROGRAMS[name]}"
    goals = re.findall(r"^%\? (.*)", text, re.M)
    program = program_of(text)
    expected = [printed(program, goal) for goal in goals]
    program.write([Retract("spare(_)")])
    copy = imported(program)
    assert [printed(copy, goal) for goal in goals] == expected
    assert copy.answers("spare(_)") == []


def random_goal(random, depth):
    def term():
        return random.choice(["A", "B", "C", "D", "_", "1", "2", "a", "f(C)", "B + 1", "pi"])

    if depth == 0 or random.random() < 0.3:
        forms = [
            "{} = {}",
            "{} == {}",
            "{} \\== {}",
            "{} is {}",
            "{} < {}",
            "var({})",
            "nonvar({})",
            "integer({})",
        ]
        return random.choice([*forms, "member({}, [1, {}])", "!", "true"]).format(term(), term())
    forms = [
        "{}, {}",
        "{}, {}, {}",
        "({} ; {})",
        "({} -> {} ; {})",
        "({} *-> {} ; {})",
        "\\+ ({})",
        "once(({}))",
    ]
    forms += ["catch(({}), _, ({}))", "findall(C, ({}), D)"]
    return random.choice(forms).format(*(random_goal(random, depth - 1) for _ in range(3)))


def test_random_clauses_survive_the_guard_the_optimiser_and_the_store(tmp_path):
    random, count = Random(1), 600
    # The reference interprets each body, so that it owes nothing to how a version of swipl compiles.
    bodies = [random_goal(random, 3) for _ in range(count)]
    file = tmp_path / "program.pl"
    file.write_text("".join(f"p({n}, A, B) :- G = ({body}), call(G).\n" for n, body in enumerate(bodies)))
    inner = "catch(p(N, X, Y), error(_, _), Y = error), acyclic_term(X-Y)"
    goal = f"findall(N-X-Y, (between(1, {count}, N), member(X, [_, 1]), {inner}), L)"
    program = Program()
    program.write([Tell("".join(f"p({n}, A, B) :- {body}.\n" for n, body in enumerate(bodies)))])
    expected = printed_by_swipl(file, goal)
    assert printed(program, goal).split(",") == expected.split(",")
    assert printed(restarted(program), goal) == expected
