"""Whether to test and whether to drill, what more would be worth knowing, and the risk."""

from pathlib import Path

import thence

with thence.local() as client:
    kb = client.kb("prospects", create=True)
    kb.load(Path(__file__).with_name("oil.yaml"))
    oil = kb.network("oil")

    plan = oil.decide(distribution=True)
    print(plan, end="\n\n")
    assert plan.distribution
    print(f"The chance of losing money is {plan.distribution.at_most(-1):.0%}.", end="\n\n")

    print("The test came back diffuse. A core sample would show the oil for 15.", end="\n\n")
    print(oil.rank_observations({"Report": "diffuse"}, fixed={"Test": "yes"}, costs={"Oil": 15}))
