"""Who smokes, given that Bob has asthma? And what if we learn more?"""

from pathlib import Path

import thence

with thence.local() as client:
    kb = client.kb("friends", create=True)
    kb.load(Path(__file__).with_name("smokers.pl"))

    before = kb.probabilities()
    after = kb.probabilities(evidence={"stress(bob)": False})
    for atom in before:
        print(f"{atom}: {before[atom]:.3f}, or {after[atom]:.3f} if Bob is not stressed")

    world = kb.likeliest_world(evidence={"stress(bob)": False})
    print("The likeliest story then:", ", ".join(atom for atom, holds in world.items() if holds))
