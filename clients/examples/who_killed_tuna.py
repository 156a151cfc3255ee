"""Prove, disprove and question a first-order theory, and find what a new claim clashes with."""

from pathlib import Path

import thence

with thence.local() as client:
    kb = client.kb("pets", create=True)
    kb.load(Path(__file__).with_name("curiosity.fol"))

    print(kb.prove("Kills(Curiosity, Tuna)"), end="\n\n")
    print("Was it Jack?", kb.prove("Kills(Jack, Tuna)").verdict)
    print("Who was it?", kb.prove("Kills(x, Tuna)").answers[0])
    print("Is Curiosity a cat?", kb.prove("Cat(Curiosity)").verdict, end="\n\n")
    print(kb.consistency(assuming="AnimalLover(Curiosity)").summary())
