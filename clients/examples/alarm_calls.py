"""Two neighbours ring to say that the alarm is going. Was it a burglar?"""

from pathlib import Path

import thence

HERE = Path(__file__).parent
CALLS = {"JohnCalls": "yes", "MaryCalls": "yes"}

with thence.local() as client:
    kb = client.kb("home", create=True)
    kb.load(HERE / "burglary.bif")
    net = kb.network("burglary")

    print(net.enumerate("Burglary", CALLS))
    print("\nThe likeliest story:", net.most_probable(CALLS).states)

    after_news = net.posterior("Burglary", CALLS | {"Earthquake": "yes"})["Burglary"]["yes"]
    route = net.independent("Burglary", "Earthquake", given=list(CALLS)).route
    print(f"News of an earthquake lowers it to {after_news:.4f}, by way of {route}\n")

    scores = net.score(HERE / "calls.csv", "Burglary", echo=True)
    for night, risk in zip(scores.other_columns["night"], scores.column("Burglary", "yes"), strict=True):
        print(f"{night:10} {risk:.4f}")
