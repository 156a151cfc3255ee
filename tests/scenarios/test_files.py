import json
from contextlib import suppress

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import thence
from thence.cli import main
from thence.scenarios import read_scenarios
from thence.scenarios.methods import methods

ALIASES = "".join(f"      - &n{n + 1} [{f'*n{n}, ' * 9}]\n" for n in range(9))


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("", 0, "empty"),
        ("step:\n  - ask: a", 1, "did you mean 'steps'"),
        ("name: x\nsteps:\n  ask: a", 3, "a list with a -"),
        ("steps:\n  - aks: a", 2, "did you mean 'ask'"),
        ("steps:\n  - ask: a\n    expcet: yes", 3, "did you mean 'expect'"),
        ("steps:\n  - ask: a\n  - expect: yes", 3, "take away its -"),
        ("steps:\n  - ask: a\n    ask: b", 3, "twice"),
        ("steps:\n  - ask: a\n    limit: few", 3, "whole number"),
        ("steps:\n  - ask: [a]", 2, "must be in quotes"),
        ("steps:\n  - ask: X = 4, X #> 3", 2, "comment"),
        ("steps:\n  - prove: ∀x: P(x)", 2, "must be in quotes"),
        ("steps:\n\t- ask: a", 2, "tabs"),
        ("steps:\n  - ask: a\n    error: UNKNOWN_PREDICAT", 3, "did you mean"),
        ("steps:\n  - ask: a\n    expect: no\n    error: CANCELLED", 4, "not both"),
        ("steps:\n  - ask: a\n    within: -1", 3, "0 or more"),
        ("steps:\n  - independent: A", 2, "needs second"),
        ("steps:\n  - posterior: A\n    evidence: B=yes", 3, "'name: value'"),
        ("steps:\n  - export: somewhere", 2, "unknown kind of step"),
        ("sources:\n  - gone.pl\nsteps:\n  - ask: a", 2, "gone.pl"),
        ("sources: |\n  a.\nsteps:\n  - ask: a", 1, "a file's name"),
        (f"steps:\n  - ask: a\n    expect:\n      - &n0 x\n{ALIASES}", None, "aliases"),
    ],
)
def test_a_mistake_is_named_by_its_line(tmp_path, text, line, message):
    (tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(thence.Error) as caught:
        read_scenarios(tmp_path / "bad.yaml")
    assert message in caught.value.message
    assert line in (None, caught.value.position.line)


VALUES = st.recursive(
    st.sampled_from(["", "a", "yes", "1", "-2.5", "a, b", "x\ny\n", "1/0", "\0", "~no-one", "n" * 300]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["a", "1, 2"]), inner, max_size=2)
    ),
    max_leaves=4,
)


@pytest.mark.parametrize("name", methods())
def test_any_step_is_read_or_refused(name, tmp_path):
    keys = st.sampled_from([*methods()[name].types, "name", "network", "within", "error"])

    @settings(max_examples=25)
    @given(VALUES, st.dictionaries(keys, VALUES, max_size=3))
    def check(lead, others):
        (tmp_path / "any.yaml").write_text(
            json.dumps({"sources": others.get("name", []), "steps": [{**others, name: lead}]})
        )
        with suppress(thence.Error):
            assert read_scenarios(tmp_path / "any.yaml")[0].steps

    check()


def test_the_command(client, tmp_path, monkeypatch):
    def run(*options):
        return CliRunner().invoke(
            main, ["test", "--server", client.address, *options], catch_exceptions=False
        )

    monkeypatch.chdir(tmp_path)
    assert run().exit_code == 2
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep" / "a.pl").write_text("a(1).")
    (tmp_path / "deep" / "network.yaml").write_text("nodes: {}")
    text = """\
name: writes
sources: a.pl
steps:
  - execute: assertz(a(2))
  - load: {b.csv: "x,y\\n3,4"}
  - ask: a(X) ; b(X, _)
    expect: [1, 2, 4]
  - remove: a.pl
  - ask: a(X)
    expect: [2]
---
name: broken
sources: {b.pl: "b(."}
steps: [ask: "true"]
"""
    (tmp_path / "deep" / "both.TEST.yaml").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    before = client.knowledge_bases()

    plain = run()
    assert plain.exit_code == 1
    assert "deep/both.TEST.yaml:6: ask a(X) ; b(X, _)\n         [3]: expected 4, got 3\n" in plain.stdout
    assert "SYNTAX_ERROR: b.pl:1" in plain.stdout
    assert plain.stdout.endswith("4 passed, 2 failed\n")
    assert client.knowledge_bases() == before

    scenario, totals = map(json.loads, run("--json", "-k", "WRITE").stdout.splitlines())
    assert [step["passed"] for step in scenario["steps"]] == [True, True, False, True, True]
    assert scenario["steps"][2]["differences"][0]["position"]["line"] == 7
    assert totals == {"passed": 4, "failed": 1}


def test_a_live_knowledge_base_is_asked_and_never_changed(client, kb, cli, tmp_path):
    kb.tell("a(live).")
    file = tmp_path / "live.test.yaml"
    file.write_text("sources: {a.pl: a(own).}\nsteps:\n  - ask: a(live)\n  - retract: a(_)\n")
    finished = cli("test", file, "--server", client.address, "--kb", kb.name)
    assert (finished.returncode, finished.stdout.splitlines()[-1]) == (1, "1 passed, 1 failed")
    assert kb.revision == 1
