import json
import math
import xml.etree.ElementTree as ET

import pandas
import pytest
from pytest import approx

import thence
from tests.learning.samples import SPRINKLER, mixed, sprinkler, with_blanks
from thence import Compound

ODD_LABELS = (
    "it's",
    "a\\b",
    "x). :- halt. %",
    "two\nlines",
    "[]",
    "dynamic",
    "-",
    "007",
    "Zoë",
    "<b>",
    "$x",
    ",",
)


def as_text(columns):
    return {name: list(map(str, cells)) for name, cells in columns.items()}


def by_prolog(kb, name, columns):
    rows = zip(*columns.values(), strict=True)
    cases = [[Compound("=", *pair) for pair in zip(columns, row, strict=True)] for row in rows]
    return [
        row["Class"]
        for row in kb.ask("member(_C, Cases), call(P, _C, Class)", bind={"Cases": cases, "P": name})
    ]


@pytest.fixture(scope="module")
def churn(examples):
    return examples / "churn-train.csv", examples / "churn-test.csv"


@pytest.mark.parametrize("pruning", ["pessimistic", "reduced_error", "rules", "none"])
def test_prolog_and_the_batch_classifier_agree(kb, pruning):
    def table(rows, seed, labels):
        columns = mixed(rows, seed, labels, ODD_LABELS[2:6])
        return {"It's :- odd": columns.pop("many"), "mod": columns.pop("n"), **columns}

    tree = kb.learn_tree("Odd name", as_text(table(800, 0, ODD_LABELS)), target="class", pruning=pruning)
    assert ("name_part" in tree.prolog) == (pruning == "none")
    test = table(200, 1, (*ODD_LABELS, "never seen", "ZOË"))
    test["few"] = [{"1": 1, "TRUE": "true"}.get(cell, cell) for cell in test["few"]]
    labels = kb.classify("Odd name", as_text(dict(reversed(test.items()))))
    assert labels == by_prolog(kb, "Odd name", test) == by_prolog(kb, "Odd name", as_text(test))
    assert len(set(labels)) > 2 and "'never seen'" in labels.warnings[0]
    assert ET.fromstring(kb.draw_tree("Odd name", max_depth=3).svg).tag.endswith("svg")


def test_a_tree_survives_export_and_follows_edits(kb, client, churn):
    train, test = churn
    kb.learn_tree("churn", train, target="churned")
    assert "contract" in str(kb.why("churn([contract=monthly, support_calls=5], yes)"))
    with pytest.raises(thence.InvalidInput):
        list(kb.ask("churn([contract-monthly], Class)"))
    copy = client.kb("learning-copy", create=True)
    copy.load(*(source for source in kb.export() if source.name == "churn.pl"))
    assert copy.classify("churn", test) == kb.classify("churn", test)
    copy.retract("churn_rule(_, yes, _) :- _")
    with pytest.raises(thence.InvalidInput, match="no rule fits"):
        copy.classify("churn", test)
    copy.tell("churn_rule(_, no, []).")
    assert set(copy.classify("churn", test)) == {"no"}
    copy.tell("churn_rule(Case, yes, []) :- length(Case, 2).")
    with pytest.raises(thence.InvalidInput, match="cannot follow"):
        copy.classify("churn", test)


def test_a_tree_of_one_leaf(kb):
    assert kb.learn_tree("flat", {"a": ["x", "y"], "c": ["p", "p"]}, target="c").leaves == 1
    assert kb.classify("flat", {"b": [1, 2, 3]}) == ["p"] * 3 == by_prolog(kb, "flat", {"b": [1, 2, 3]})


@pytest.mark.parametrize("method", ["learn_tree", "learn_naive_bayes"])
def test_a_data_frame_teaches_what_its_file_does(kb, churn, method):
    train, test = churn
    getattr(kb, method)("model", train, target="churned")
    expected = kb.classify("model", test, probabilities=True)
    getattr(kb, method)("model", pandas.read_csv(train), target="CHURNED")
    found = kb.classify("model", pandas.read_csv(test).iloc[:, ::-1], probabilities=True)
    assert found == expected and found.probabilities == expected.probabilities and not found.warnings
    assert "'months'" in kb.classify("model", pandas.read_csv(test).drop(columns="months")).warnings[0]


def test_naive_bayes_takes_raw_numbers_as_evidence(kb, churn):
    kb.learn_naive_bayes("risk", churn[0], target="churned")
    cases = [{"monthly_fee": 71.3, "support_calls": 4}, {"monthly_fee": -5.0, "months": 1000}]
    labels = kb.classify("risk", cases, probabilities=True)
    for case, row in zip(cases, labels.probabilities, strict=True):
        assert dict(kb.network("risk").posterior(["churned"], evidence=case)["churned"]) == approx(row)


def test_a_validation_table_prunes(kb, churn):
    tree = kb.learn_tree("pruned", churn[0], target="churned", validation=churn[1])
    assert (tree.rows, tree.validation_rows) == (400, 60)
    assert tree.leaves < kb.learn_tree("pruned", churn[0], target="churned", pruning="none").leaves


def test_a_report_follows_from_the_labels(kb, churn):
    kb.learn_naive_bayes("judged", churn[0], target="churned")
    test = pandas.read_csv(churn[1])
    test.loc[0, "churned"] = "perhaps"
    labels, report = kb.classify("judged", test, probabilities=True), kb.evaluate("judged", test)
    assert report.accuracy == approx((test.churned == labels).mean())
    assert report.confusion["yes"]["no"] == ((test.churned == "yes") & (pandas.Series(labels) == "no")).sum()
    chances = [row.get(own, 1e-15) for row, own in zip(labels.probabilities, test.churned, strict=True)]
    assert report.log_loss == approx(-sum(map(math.log, chances)) / 60)


@pytest.mark.parametrize("learner", ["tree", "naive_bayes", "network"])
def test_cross_validation(kb, churn, learner):
    revision = kb.revision
    report = kb.cross_validate(churn[0], target="churned", learner=learner, folds=4)
    assert report.rows == 400 and report.accuracy == approx(sum(report.fold_accuracies) / 4)
    assert report.accuracy > 0.8 and kb.revision == revision
    assert report == kb.cross_validate(churn[0], target="churned", learner=learner, folds=4)


def test_a_network_is_learned_refitted_and_used(kb):
    steps = []
    found = kb.learn_network("lawn", sprinkler(3000), required=[("cloudy", "rain"), ("cloudy", "sprinkler")])
    assert set(found.arcs) == {(parent, child) for child, own in SPRINKLER.items() for parent in own}
    columns = with_blanks(sprinkler(3000, 1), 0.2)
    refitted = kb.learn_network("lawn", columns, structure="lawn", progress=steps.append)
    assert refitted.converged and refitted.complete_rows < refitted.rows <= 3000
    assert next(step.value for step in steps if step.stage == "EM") == refitted.log_likelihoods[1]
    assert kb.network("lawn").posterior(["rain"], evidence={"cloudy": "yes"})["rain"]["yes"] == approx(
        0.8, abs=0.03
    )
    assert kb.classify("lawn", {"rain": ["yes", "no"], "sprinkler": ["no", "no"]}, target="wet") == [
        "yes",
        "no",
    ]


def test_learning_stops_and_stores_nothing(kb):
    def give_up(step):
        if step.stage == "search":
            raise KeyboardInterrupt

    revision, columns = kb.revision, sprinkler(100)
    with pytest.raises(KeyboardInterrupt):
        kb.learn_network("endless", columns, search_restarts=100_000, progress=give_up)
    with pytest.raises(thence.Timeout):
        kb.learn_network("endless", columns, search_restarts=100_000, timeout=0.2)
    assert kb.revision == revision and kb.learn_network("ended", columns).revision == revision + 1


def test_only_what_was_learned_is_replaced(kb, examples, churn):
    kb.load(examples / "family.pl", examples / "burglary.bif")
    for name in ("family", "burglary"):
        with pytest.raises(thence.AlreadyExists, match="was not learned"):
            kb.learn_tree(name, churn[0], target="churned")
    with pytest.raises(thence.AlreadyExists):
        kb.learn_network("burglary", churn[0])
    assert (
        kb.learn_network("burglary", {"Alarm": ["yes", "no"]}, structure="burglary").source == "burglary.yaml"
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"target": "churnd"}, "did you mean 'churned'"),
        ({"target": "churned", "prunning": "none"}, "did you mean 'pruning'"),
        ({"target": "churned", "pruning": "rule"}, "did you mean 'rules'"),
        ({"target": "churned", "confidence": math.nan}, "confidence must be"),
        ({"target": "churned", "numeric": "payment"}, r"churn-train.csv:2: column 'payment'"),
    ],
)
def test_faults_are_named(kb, churn, options, words):
    with pytest.raises(thence.InvalidInput, match=words):
        kb.learn_tree("faulty", churn[0], **options)


def test_commands_learn_a_file_and_classify_by_it(cli, kb, churn, tmp_path):
    train, test = churn
    rules, picture = tmp_path / "leaving.pl", tmp_path / "leaving.svg"
    learned = cli("learn", "tree", train, "--target", "churned", "--folds", 3, "-o", rules, "--draw", picture)
    assert "in 3 folds of 400 rows" in learned.stdout and "support_calls" in picture.read_text()
    kb.learn_tree("leaving", train, target="churned")
    printed = cli("classify", rules, test, "--json").stdout
    assert [json.loads(line)["predicted"] for line in printed.splitlines()] == kb.classify("leaving", test)


def test_commands_for_networks_and_counts(cli, churn):
    def run(*arguments):
        return json.loads(cli("learn", *arguments, "--json").stdout)

    arcs = ["--arc", "kind", "contract", "--arc", "kind", "churned"]
    assert run("network", churn[0], *arcs, "--hidden", "kind", 2)["hidden"] == ["kind"]
    fit = run("formulas", "--outcomes", "A=1/2, B=mu, C=2*mu, D=1/2-3*mu", "--counts", "A+B=20, C=10, D=10")
    assert fit["parameters"]["mu"] == approx(0.0947882)
    coins = ["--hypothesis", "fair", 8, "H=0.5, T=0.5", "--hypothesis", "trick", 1, "H=1"]
    assert run("hypotheses", *coins, "--counts", "H=3")["posterior"] == approx({"fair": 0.5, "trick": 0.5})
