"""The worked examples, and every kind of question, through a real server."""

import asyncio
import itertools
import math

import numpy as np
import pytest

import thence
from thence import Reason

MODELS = {
    "tests": """
        nodes:
          C: {table: {yes: 0.01, no: 0.99}}
          T1: {states: [yes, no], parents: [C], table: {yes: [0.8, 0.2], no: [0.096, 0.904]}}
          T2: {states: [yes, no], parents: [C], table: {yes: [0.8, 0.2], no: [0.096, 0.904]}}
    """,
    "coin": """
        nodes:
          Coin: {table: {0: 0.5, 1: 0.5}}
          A: {states: [0, 1], parents: [Coin], table: {0: [1, 0], 1: [0, 1]}}
          B: {states: [0, 1], parents: [Coin], table: {0: [1, 0], 1: [0, 1]}}
          Xor: {states: [0, 1], parents: [A, B], table: {"0, 0": [1, 0], "1, 1": [1, 0]}, otherwise: [0, 1]}
    """,
    "prior": "nodes: {X: {table: {yes: 0.2, no: 0.8}}, <b>Age: {cuts: [18, 65], table: [0.2, 0.6, 0.2]}}",
}
CALLS = {"JohnCalls": "yes", "MaryCalls": "yes"}


@pytest.fixture(scope="module")
def models(client, examples):
    kb = client.create("bayes-service")
    kb.load(examples / "burglary.bif", examples / "lights.yaml", examples / "fever.yaml")
    kb.load(*(thence.Source(f"{name}.yaml", text.encode()) for name, text in MODELS.items()))
    faces = range(1, 7)
    rolls = {(a, b, a + b): 1 / 36 for a, b in itertools.product(faces, faces)}
    kb.define_joint("dice", {"A": faces, "B": faces, "S": range(2, 13)}, rolls, otherwise=0)
    kb.define_joint("pair", {"A": [0, 1], "B": [0, 1]}, [[0.4, 0], [0.3, 0.3]])
    kb.define_joint(
        "apart",
        {"A": [0, 1], "B": [0, 1], "C": [0, 1]},
        np.multiply.outer([[0.4, 0.1], [0.2, 0.3]], [0.3, 0.7]),
    )
    yield kb
    client.drop(kb.name)


@pytest.fixture
def burglary(models):
    return models.network("burglary")


def test_a_joint_table(models):
    net = models.network("lights")
    assert net.posterior("Home")["Home"]["1"] == pytest.approx(0.6)
    assert net.posterior("Home", {"Lights": 0})["Home"]["1"] == pytest.approx(0.25)
    assert net.posterior("Home", {"Lights": True})["Home"]["1"] == pytest.approx(5 / 6)
    assert net.posterior("Home", {"Lights": 0}, normalise=False)["Home"] == pytest.approx(
        {"0": 0.3, "1": 0.1}
    )
    assert net.joint(["Home", "Lights"], {"Lights": 0}, normalise=False).probabilities == pytest.approx(
        [0.3, 0, 0.1, 0]
    )
    assert net.joint()[1, 1] == pytest.approx(0.5)
    answer = net.independent("Lights", "Home")
    assert not answer
    assert answer.gap == pytest.approx(0.14)
    assert net.independent("Lights", "Home", tolerance=0.2)


def test_two_dice(models):
    net = models.network("dice")
    assert net.independent("A", "B")
    assert not net.independent("A", "B", given=["S"])
    assert not net.independent("A", "B", given={"S": 7})
    assert net.independent("A", "B", given={"S": 2})
    assert net.posterior("B", {"A": 6, "S": 7})["B"]["1"] == 1


def test_a_joint_tables_blanket_comes_from_its_numbers(models):
    assert [models.network("apart").blanket(name) for name in "AC"] == [["B"], []]


def test_two_tests(models):
    net = models.network("tests")
    assert net.posterior("C", {"T1": "yes"})["C"]["yes"] == pytest.approx(0.0776398, abs=5e-8)
    assert net.posterior("C", {"T1": "yes", "T2": "yes"})["C"]["yes"] == pytest.approx(0.4122691, abs=5e-8)


def test_burglary_with_its_working(burglary, models):
    answer = burglary.posterior(["Burglary"], evidence=CALLS)
    assert answer["Burglary"]["yes"] == pytest.approx(0.2841718, abs=5e-8)
    assert answer.revision == models.revision
    assert math.exp(burglary.log_evidence(CALLS)) == pytest.approx(0.002084100239, abs=1e-12)
    working = burglary.enumerate("Burglary", CALLS)
    assert (working.query, working.evidence, working.hidden) == (
        ("Burglary",),
        CALLS,
        ("Earthquake", "Alarm"),
    )
    assert "P(Alarm | Burglary, Earthquake)" in working.factorisation
    assert working.outcomes[0].terms[0].factors == (0.001, 0.002, 0.95, 0.9, 0.7)
    assert "P(Burglary=yes | e) = 0.00059224259 / 0.002084100239 = 0.2841718" in str(working)


def test_copies_of_a_coin(models):
    net = models.network("coin")
    assert net.posterior("Xor")["Xor"]["1"] == 0
    with pytest.raises(thence.InvalidInput, match="A=0 and B=1 cannot hold together") as refusal:
        net.posterior(evidence={"A": 0, "B": 1})
    assert refusal.value.reason == Reason.IMPOSSIBLE_EVIDENCE
    assert net.posterior("Xor", evidence={"A": 0}, do={"B": 1})["Xor"]["1"] == 1


def test_likelihood_evidence_leaves_nothing_behind(models):
    net = models.network("prior")
    for weights in ({"yes": 4, "no": 1}, [4, 1], {True: 0.8, False: 0.2}):
        assert net.posterior("X", likelihood={"X": weights})["X"]["yes"] == pytest.approx(0.5)
    assert net.posterior("X")["X"]["yes"] == pytest.approx(0.2)


def test_the_likeliest_pair_is_not_made_of_the_likeliest_parts(models):
    net = models.network("pair")
    assert net.most_probable().states == {"A": "0", "B": "0"}
    best = net.marginal_map("A")
    assert (best["A"], best.probability) == ("1", pytest.approx(0.6))


def test_an_intervention_says_nothing_of_causes(burglary):
    answer = burglary.posterior(do={"Alarm": "yes"}, evidence={"JohnCalls": "no"})
    assert [answer[name]["yes"] for name in ("Burglary", "MaryCalls")] == pytest.approx([0.001, 0.7])
    assert answer.evidence_probability == pytest.approx(0.1)


@pytest.mark.parametrize(("age", "state"), [(3, 0), (18, 0), ("18.5", 1), (np.float64(70), 2)])
def test_a_number_falls_in_its_bin(models, age, state):
    assert list(models.network("prior").posterior(evidence={"<b>Age": age})["<b>Age"].values())[state] == 1


def test_paths_and_blankets(burglary):
    assert burglary.independent("Burglary", "Earthquake")
    assert burglary.independent(["Burglary", "Earthquake"], "MaryCalls", given="Alarm")
    assert (
        burglary.independent("Burglary", "Earthquake", ["JohnCalls"]).route == "Burglary → Alarm ← Earthquake"
    )
    assert burglary.blanket("Burglary") == ["Earthquake", "Alarm"]


def test_sampling(models):
    net, evidence = models.network("fever"), {"Fever": "high"}
    estimate = net.estimate("Flu", evidence, samples=50_000, seed=7)
    assert (
        abs(estimate["Flu"]["yes"] - net.posterior("Flu", evidence)["Flu"]["yes"])
        < 4 * estimate.errors["Flu"]["yes"]
    )
    assert 1000 < estimate.effective_samples < estimate.samples == 50_000
    samples = net.sample(50_000, "Flu", evidence, seed=7)
    weights = np.exp(samples.log_weights)
    assert np.average(np.array(samples["Flu"]) == "yes", weights=weights) == pytest.approx(
        estimate["Flu"]["yes"]
    )
    assert sum(map(len, net.sample_pages(30_000))) == 30_000


def test_a_batch_answers_in_order_with_errors_in_place(burglary):
    best, fault, apart = burglary.batch(
        lambda ask: [
            ask.most_probable(CALLS),
            ask.posterior("Alram"),
            ask.independent("Burglary", "Earthquake"),
        ]
    )
    assert best == burglary.most_probable(CALLS)
    assert (fault.reason, fault.details["nearest"]) == (Reason.UNKNOWN_VARIABLE, "Alarm")
    assert apart.holds
    assert len(burglary.batch(lambda ask: [ask.posterior() for _ in range(6000)])) == 6000
    with pytest.raises(thence.InvalidInput, match="single questions"):
        burglary.batch(lambda ask: [ask.sample(5)])


@pytest.mark.parametrize(
    ("ask", "reason", "message"),
    [
        (lambda net: net.posterior(evidence={"Alram": "yes"}), "UNKNOWN_VARIABLE", "did you mean 'Alarm'"),
        (lambda net: net.posterior(evidence={"Alarm": "yess"}), "UNKNOWN_STATE", "did you mean 'yes'"),
        (lambda net: net.posterior(evidence=["Alarm"]), "INVALID_EVIDENCE", "keyed by variable"),
        (lambda net: net.posterior(likelihood={"Alarm": [1]}), "INVALID_EVIDENCE", "each of yes, no"),
        (lambda net: net.posterior(likelihood={"Alarm": [0, 0]}), "INVALID_EVIDENCE", "not all zero"),
        (lambda net: net.posterior(likelihood={"Alarm": [1, -1]}), "INVALID_EVIDENCE", "none negative"),
        (lambda net: net.posterior(likelihood={"Alarm": [1, math.nan]}), "INVALID_EVIDENCE", "finite"),
        (
            lambda net: net.joint(None, {"Alarm": "yes"}, do={"Alarm": "no"}),
            "CONFLICTING_EVIDENCE",
            "set to no",
        ),
        (lambda net: net.marginal_map([]), "INVALID_ARGUMENT", "at least one variable"),
        (lambda net: net.estimate(samples=0), "INVALID_ARGUMENT", "number of samples"),
        (lambda net: net.independent("Alarm", "Burglary", tolerance=-1), "INVALID_ARGUMENT", "tolerance"),
        (lambda net: net.estimate(samples=10**12, timeout=0.1), "DEADLINE_EXCEEDED", "time limit"),
        (lambda net: net.posterior("Alarm")["Burglary"], "UNKNOWN_VARIABLE", "target of this query"),
    ],
)
def test_bad_questions(burglary, ask, reason, message):
    with pytest.raises(thence.Error, match=message) as refusal:
        ask(burglary)
    assert refusal.value.reason == reason


def test_a_joint_too_large_to_send_is_refused(kb):
    coins = ", ".join(f"c{i}: {{table: {{yes: 0.5, no: 0.5}}}}" for i in range(23))
    kb.load(thence.Source("coins.yaml", f"nodes: {{{coins}}}".encode()))
    with pytest.raises(thence.LimitExceeded, match="at most 4,194,304 states"):
        kb.network("coins").joint()


def test_a_notebook_shows_names_as_text(models):
    page = models.network("prior").posterior()._repr_html_()
    assert "&lt;b&gt;Age" in page
    assert "width:60.0%" in page


def test_the_asyncio_client(client, models):
    async def ask():
        async with thence.aio.connect(client.address) as remote:
            net = (await remote.kb(models.name)).network("burglary")
            return await net.posterior("Burglary", CALLS), await net.score([CALLS], "Burglary")

    single, scores = asyncio.run(ask())
    assert scores[0]["Burglary"] == pytest.approx(single["Burglary"])
