"""The prover's targets through gRPC: a textbook proof in 10 ms, and five of 100,000 facts in a second.

bench/prover.py measures the search itself, beside E.
"""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import thence
from bench.report import ROOT, duration, median_seconds, print_table

FACTS = 100_000
RULES = "Parent(x, y) ⇒ Above(x, y)\nParent(x, y) ∧ Above(y, z) ⇒ Above(x, z)\n"
PAIRS = [(f"p{number}", f"p{number + 1}") for number in range(FACTS)]
PROLOG_RULES = "above(X, Y) :- parent(X, Y).\nabove(X, Z) :- parent(X, Y), above(Y, Z).\n"
BASES = {
    "a CSV table and Prolog rules": {
        "parent.csv": "parent,child\n" + "".join(f"{x},{y}\n" for x, y in PAIRS),
        "rules.pl": PROLOG_RULES,
    },
    "Prolog facts and first-order rules": {
        "facts.pl": "".join(f"parent({x}, {y}).\n" for x, y in PAIRS),
        "rules.fol": RULES + "Parent(x, y) ⇒ ¬Parent(y, x)\n",
    },
    "one .fol source": {"all.fol": RULES + "".join(f"Parent({x}, {y})\n" for x, y in PAIRS)},
}


def textbook_rows(client: thence.Client) -> Iterator[list[str]]:
    kb = client.create("pets")
    kb.load(ROOT / "clients" / "examples" / "curiosity.fol")
    for goal in ("Kills(Curiosity, Tuna)", "Kills(Jack, Tuna)", "Kills(x, Tuna)", "Cat(Jack)"):
        verdict = kb.prove(goal).verdict
        yield [goal, verdict, duration(median_seconds(lambda goal=goal: kb.prove(goal))), "10 ms"]
    goals = ["Kills(Curiosity, Tuna)"] * 200
    yield [
        "the first, in a batch of 200",
        "proved",
        duration(median_seconds(lambda: kb.prove_batch(goals)) / 200),
        "",
    ]


def fact_rows(client: thence.Client) -> Iterator[list[str]]:
    for number, (title, sources) in enumerate(BASES.items()):
        kb = client.create(f"facts-{number}")
        kb.load(*[thence.Source.from_text(name, text) for name, text in sources.items()])
        first = seconds_to_prove(kb, 50_000)
        later = seconds_to_prove(kb, 70_000)
        kb.tell("parent(ann, bob).")
        yield [title, *map(duration, (first, later, seconds_to_prove(kb, 90_000))), "1 s"]
        client.drop(kb.name)
    yield ["E, which reads them on each call", seconds_for_e(), "", "", ""]


def seconds_to_prove(kb: thence.KnowledgeBase, start: int) -> float:
    started = time.perf_counter()
    assert kb.prove(f"Above(P{start}, P{start + 5})").verdict == "proved"
    return time.perf_counter() - started


def seconds_for_e(limit: int = 20) -> str:
    rules = ["![X,Y]: (parent(X,Y) => above(X,Y))", "![X,Y,Z]: ((parent(X,Y) & above(Y,Z)) => above(X,Z))"]
    axioms = [*rules, *(f"parent({x},{y})" for x, y in PAIRS)]
    text = "".join(f"fof(a{number}, axiom, {axiom}).\n" for number, axiom in enumerate(axioms))
    with tempfile.TemporaryDirectory() as folder:
        problem = Path(folder, "facts.p")
        problem.write_text(text + "fof(goal, conjecture, above(p50000, p50005)).\n")
        started = time.perf_counter()
        done = subprocess.run(
            ["eprover", "--auto", "-s", f"--cpu-limit={limit}", problem], capture_output=True
        )
    return duration(time.perf_counter() - started) if b"Theorem" in done.stdout else f"no proof in {limit} s"


def main() -> None:
    with thence.local() as client:
        header = ["goal", "verdict", "warm, with its proof", "target"]
        print_table("Textbook proofs through gRPC", header, textbook_rows(client))
        header = ["held as", "first call", "another goal", "after a write", "target"]
        print_table(f"A goal that needs five of {FACTS:,} facts", header, fact_rows(client))


if __name__ == "__main__":
    main()
