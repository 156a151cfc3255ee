import csv

from thence.sources import Source
from thence_kb.logic.theory import Theory

HAS_MODEL = {"Satisfiable", "CounterSatisfiable"}


def test_no_verdict_contradicts_a_listed_status(shared_data, monkeypatch):
    folder = shared_data / "tptp"
    monkeypatch.setenv("TPTP", str(folder))
    with (folder / "expected.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    statuses = set()
    for row in rows:
        theory = Theory.from_sources([Source.from_path(folder / "Problems" / f"{row['name']}.p")])
        judgement = theory.prove(seconds=0.05)
        statuses.add(judgement.szs_status)
        if judgement.verdict != "unknown":
            has_model = judgement.verdict in ("not_entailed", "disproved")
            assert has_model == (row["status"] in HAS_MODEL), row["name"]
    assert statuses >= {"Theorem", "Unsatisfiable", *HAS_MODEL}
