"""Evidence from goals."""

import csv
import json

import pytest

import thence
from thence import FromGoal, Reason, Source

P17 = {"Smoker": "yes", "Cough": "yes", "Xray": "shadow"}
CASES = {"p17": P17, "p19": {"Smoker": "yes", "Cough": "yes"}, "p18": {"Smoker": "no"}}
EVERYONE = "finding(Patient, Variable, State)"
QUESTIONS = [
    lambda net, evidence: dict(net.posterior("Cancer", evidence)),
    lambda net, evidence: net.joint(["Cancer", "Xray"], evidence),
    lambda net, evidence: net.log_evidence(evidence),
    lambda net, evidence: net.most_probable(evidence),
    lambda net, evidence: net.marginal_map("Cancer", evidence),
    lambda net, evidence: dict(net.estimate("Cancer", evidence, samples=100, seed=1)),
    lambda net, evidence: net.decide(evidence).options,
    lambda net, evidence: net.vpi("Xray", evidence),
    lambda net, evidence: net.rank_observations(evidence).next,
    lambda net, evidence: net.draw(evidence, format="dot"),
]


def test_every_query_takes_a_goal(clinic):
    net = clinic.network("clinic")
    for question in QUESTIONS:
        assert question(net, FromGoal("finding(p19, V, S)")) == question(net, CASES["p19"])


@pytest.mark.parametrize(
    "evidence",
    [
        FromGoal(EVERYONE, bind={"Patient": "p17"}),
        FromGoal("member(State-Variable, [yes-'Smoker', true-'Cough', \"yes\"-'Cough', shadow-'Xray'])"),
        FromGoal("finding(p19, V, S)", assuming="xray(p19, shadow)."),
        FromGoal("finding(p19, V, S)", also={"Xray": "shadow", "Cough": True}),
    ],
)
def test_ways_to_give_the_same_findings(clinic, evidence):
    net = clinic.network("clinic")
    assert net.log_evidence(evidence) == net.log_evidence(P17)


@pytest.mark.parametrize(
    ("evidence", "reason", "words"),
    [
        (
            FromGoal("finding(p17, V, S)", assuming="xray(p17, clear)."),
            Reason.CONFLICTING_EVIDENCE,
            "Xray = shadow and Xray = clear",
        ),
        (FromGoal("finding(p17, V, S)", also={"Cough": "no"}), Reason.CONFLICTING_EVIDENCE, "Cough = no and"),
        (FromGoal(EVERYONE), Reason.INVALID_EVIDENCE, "leaves Patient open"),
        (FromGoal("patient(P)"), Reason.INVALID_EVIDENCE, "two unbound variables"),
        (FromGoal("V = 'Cough', var(S)"), Reason.INVALID_ARGUMENT, "unbound"),
        (FromGoal("findings(p17, V, S)"), Reason.UNKNOWN_PREDICATE, "finding/3"),
    ],
)
def test_bad_findings_are_named(clinic, evidence, reason, words):
    for ask in (clinic.network("clinic").posterior, clinic.network("clinic").explain):
        with pytest.raises(thence.Error) as caught:
            ask("Cancer", evidence)
        assert caught.value.reason is reason and words in caught.value.message


def test_each_case_is_answered_or_fails_alone(clinic):
    net, goal = clinic.network("clinic"), FromGoal(EVERYONE, assuming="xray(p20, shadow). xray(p20, clear).")
    risks = net.each_case(lambda ask: ask.posterior("Cancer", goal))
    plans = net.each_case(lambda ask: ask.decide(goal))
    assert list(risks) == list(plans) == [*CASES, "p20"]
    assert risks["p20"].reason is plans["p20"].reason is Reason.CONFLICTING_EVIDENCE
    for name, evidence in CASES.items():
        assert risks[name] == net.posterior("Cancer", evidence)
        assert plans[name].options == net.decide(evidence).options


def test_cases_of_several_variables_and_of_none(clinic):
    net = clinic.network("clinic")

    def cases(goal):
        return list(net.each_case(lambda ask: ask.log_evidence(FromGoal(goal))))

    assert cases("member(Day, [1, [2]]), P = p18, finding(P, V, S)") == [(1, "p18"), ("[2]", "p18")]
    assert cases("fail, finding(P, V, S)") == []
    with pytest.raises(thence.InvalidInput, match="tells the cases apart"):
        cases("finding(p17, V, S)")


def test_a_reader_assumes_only_what_is_allowed(examples):
    from thence_kb.edits import PutSource
    from thence_kb.joined.findings import FindingsGoal
    from thence_kb.knowledge_base import KnowledgeBase

    kb = KnowledgeBase()
    kb.write([PutSource(Source.from_path(examples / "patients.pl"))])
    allowed = FindingsGoal("finding(p20, V, S)", {}, "xray(p20, clear).", ["xray/2"])
    assert allowed.findings(kb) == [("Xray", "clear")]
    for run in (FindingsGoal.findings, FindingsGoal.proofs):
        with pytest.raises(thence.Forbidden):
            run(allowed._replace(assumable=[]), kb)


def test_the_console_and_scenario_files(clinic, cli, client, examples, tmp_path):
    place = ["--server", client._transport.address, "--kb", clinic.name]
    console = cli("console", *place, input=":explain | Xray=clear --from 'finding(p19, V, S)'\n")
    assert "Xray = clear, Smoker = yes, Cough = yes  % evidence" in console.stdout
    scenario = tmp_path / "clinic.test.yaml"
    scenario.write_text(
        f"sources: [{examples / 'patients.pl'}, {examples / 'clinic.yaml'}]\n"
        "steps:\n  - decide: finding(p17, V, S)\n    expect: {best: biopsy}\n"
    )
    assert cli("test", scenario).returncode == 0


def test_the_command_line(clinic, cli, client):
    place = ["--server", client._transport.address, "--kb", clinic.name]
    one = cli("infer", *place, "-t", "Cancer", "--from", EVERYONE, "--bind", "Patient=p17", "--json")
    assert json.loads(one.stdout)["marginals"] == dict(clinic.network("clinic").posterior("Cancer", P17))
    each = cli("decide", *place, "--from", EVERYONE, "--each-case", "--rank", "--among", "Xray")
    rows = [
        (row["(case)"], row["Plan"], row["(observe next)"])
        for row in csv.DictReader(each.stdout.splitlines())
    ]
    assert rows == [("p17", "biopsy", ""), ("p19", "wait", "Xray"), ("p18", "wait", "")]
    bad = cli("infer", *place, "--from", EVERYONE, "--each-case", "--mpe", "--assume", "xray(p17, clear)")
    assert bad.returncode == 1 and "Xray = shadow and Xray = clear" in bad.stdout
    assert "needs --from" in cli("infer", *place, "--each-case").stderr
    assert "patients.pl:8: fact" in cli("explain", *place, "--from", "finding(p17, V, S)").stdout
