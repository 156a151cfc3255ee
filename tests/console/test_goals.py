import json
import os

import pytest
from click.testing import CliRunner

import thence
from tests.service.servers import Server
from thence.cli import main
from thence.cli._target import Target
from thence.console.reader import Pipe
from thence.console.session import Session


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("parent(tom, X).", "X = bob ;\nX = liz.\n"),
        ("parent(jim, _).", "false.\n"),
        ("?- adult(tom).", "true.\n"),
        ("member(X, [1, 2]),\n  X < 2.", "X = 1.\n"),
        ("X = 1. Y = f(Z, 'a. b')", "X = 1.\nY = f(Z, 'a. b').\n"),
        ("[X|_] = [1, 2].", "X = 1.\n"),
        ("dif(X, a).", "dif(X, a).\n"),
        ("member(X, [a, b]), write(X).", "a\nX = a ;\nb\nX = b.\n"),
        ("write(a), nl, fail.", "a\nfalse.\n"),
        ("(X = 1 ; writeln(late), fail).", "X = 1 ;\nlate\nfalse.\n"),
        ("format('~c[2J', [27]).", "\\x1b[2J\ntrue.\n"),
        ("true. halt. fail.", "true.\n"),
        ("fail, halt. member(X, [1, 2]), halt. true.", "false.\nX = 1.\n"),
    ],
)
def test_answers(pipe, everything, typed, printed):
    result = pipe(everything, typed)
    assert (result.stdout, result.exit_code) == (printed, 0)
    assert everything.revision == 1


def test_an_error_names_its_line_and_the_script_goes_on(pipe, everything):
    result = pipe(everything, "true.\nmember(X, [1, 0]), Y is 1 / X.\nparnet(a, b).\nh :- b.\nX = 2.\n")
    assert result.stdout == "true.\nX = Y,\nY = 1 ;\nX = 2.\n"
    _, unknown, rule = result.stderr.splitlines()
    assert "<stdin>:3" in unknown and "parent/2" in unknown
    assert "[user]" in rule
    assert result.exit_code == 2
    assert pipe(everything, "halt(7).").exit_code == 7


def test_json_has_a_line_for_each_statement(pipe, everything):
    result = pipe(everything, "parent(tom, X), write(X).\nnope.\n:network burglary\n:p Alarm\n", "--json")
    answers, failure, _, posterior = map(json.loads, result.stdout.splitlines())
    assert answers["answers"] == [{"X": "bob"}, {"X": "liz"}]
    assert (answers["output"], answers["revision"]) == ("bobliz", 1)
    assert (failure["error"]["reason"], failure["error"]["line"]) == ("UNKNOWN_PREDICATE", 2)
    assert posterior["marginals"]["Alarm"]["yes"] == pytest.approx(0.002516442)


def test_changes_are_kept(pipe, kb):
    def values(goal):
        return [row["X"] for row in kb.ask(goal)]

    assert pipe(kb, "forall(between(1, 3, N), assertz(p(N))), p(X).").stdout == "X = 1 ;\nX = 2 ;\nX = 3.\n"
    assert pipe(kb, "retract(p(2)), assertz(q(1)), fail.").stdout == "false.\n"
    assert (values("p(X)"), values("q(X)"), kb.revision) == ([1, 3], [1], 2)

    later = pipe(kb, "member(X, [a, b]), write(X), (X == b -> assertz(q(X)) ; true).")
    assert (later.output, values("q(X)")) == ("a\nX = a ;\nb\nX = b.\n", [1, "b"])

    drawn = pipe(kb, "random(X), print(X), assertz(r(X)).").output
    assert drawn == "{0}\nX = {0}.\n".format(*values("r(X)"))

    assert pipe(kb, "op(700, xfx, ===>).\nX = (a ===> b).").stdout == "true.\nX = (a===>b).\n"

    before = kb.revision
    assert pipe(kb, "retract(p(9)).\nassertz(p(4)), throw(stop).").exit_code == 2
    assert (values("p(X)"), kb.revision) == ([1, 3], before)


def test_consulting(pipe, kb, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "one.pl").write_text(":- writeln(loading).\na(1).\n")
    (tmp_path / "my, two.pl").write_text("b(X) :- a(X).\n")
    typed = "[one, 'my, two.pl'], b(X).\n[user].\nc(X) :-\n  b(X).\nend_of_file.\nlisting(c).\n"
    result = pipe(kb, typed)
    assert result.stdout.startswith("loading\nX = 1.\ntrue.\n")
    assert "c(A) :-\n    b(A).\n" in result.stdout.replace("X", "A")
    assert "three: No such file" in pipe(kb, "consult(three).").stderr
    assert kb.sources() == ["one.pl", "my, two.pl"]

    own = pipe(kb, "assertz((help :- write(mine))), assertz((make :- fail)).\nhelp.\nmake.")
    assert own.stdout == "true.\nmine\ntrue.\nfalse.\n"


def test_make_loads_only_what_changed(client, kb, tmp_path):
    session = Session(Target(client.address, kb.name, None, False, True), client, Pipe([]), None)
    steady, edited = tmp_path / "steady.pl", tmp_path / "edited.pl"
    steady.write_text("s(1).")
    edited.write_text("e(1).")
    session.consult([steady, edited])
    assert session.make() == []
    edited.write_text("e(2).")
    os.utime(edited, ns=(1, 1))
    assert session.make() == [edited]
    assert (list(kb.ask("e(X)")), kb.revision) == ([{"X": 2}], 2)


def test_files_need_no_server(cli, examples):
    finished = cli("console", examples / "family.pl", input="age(jim, A).\n")
    assert (finished.stdout, finished.returncode) == ("A = 3.\n", 0)


def test_only_a_server_that_was_not_asked_for_may_be_absent(tmp_path):
    nowhere = f"unix:{tmp_path}/none"
    unasked = CliRunner().invoke(main, "console", "X = 1.", default_map={"console": {"server": nowhere}})
    assert unasked.stdout == "X = 1.\n" and "nothing here will be kept" in unasked.stderr
    asked = CliRunner().invoke(main, ["console", "--server", nowhere], "X = 1.")
    assert (asked.stdout, asked.exit_code) == ("", 2)


def test_a_read_token_can_ask_but_not_change(tmp_path):
    with thence.local(tmp_path) as admin:
        admin.create("shop").tell("stock(tea).")
        secret = admin.create_token("reader", "read", ["shop"]).secret
    with Server(tmp_path, "--require-tokens") as server:
        arguments = ["console", "--server", server.address, "--kb", "shop"]
        typed = "retract(stock(_)).\nstock(X).\n"
        result = CliRunner().invoke(main, arguments, typed, env={"THENCE_TOKEN": secret})
    assert (result.stdout, result.exit_code) == ("X = tea.\n", 2)
    assert "token" in result.stderr
