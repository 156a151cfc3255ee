"""Ordinary programs print the same, and give the same answers in the same order, as in swipl."""

import re
import subprocess
from pathlib import Path

import pytest

from tests.prolog.support import imported, program_of, restarted
from thence_kb.edits import Retract
from thence_kb.rules.answers import Question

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
