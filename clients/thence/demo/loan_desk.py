"""A loan desk: records, policy, conduct rules, a risk model and a decision in one knowledge base."""

from pathlib import Path

import thence

HERE = Path(__file__).parent
PROFIT = {"approve": {"no": 1200, "yes": -6000}, "decline": {"no": 0, "yes": 0}}


def show(heading: str, *parts: object) -> None:
    print(f"── {heading} ".ljust(90, "─"), *parts, sep="\n", end="\n\n")


def run(picture: Path | None = None) -> None:
    with thence.local() as client:
        kb = client.kb("loans", create=True)
        kb.load(*(HERE / name for name in ("applicant.csv", "policy.pl", "conduct.fol", "risk.bif")))
        loan = thence.Choice("Loan", ["approve", "decline"])
        profit = thence.Utility("Profit", PROFIT, parents=["Loan", "Default"])
        kb.define_network("lending", [loan, profit], extending="risk")
        risk, lending = kb.network("risk"), kb.network("lending")

        offers = kb.ask("offer(Name, Action)")
        show("Prolog: what does the policy offer?", *(f"{o['Name']:5} {o['Action']}" for o in offers))

        show("Logic: do the conduct rules and the records agree?", kb.consistency().summary())
        show("Logic: why must Dev's loan be reviewed?", kb.prove("needs_review(dev)"))

        everyone = thence.FromGoal("finding(Name, Variable, State)")
        risks = risk.each_case(lambda ask: ask.posterior("Default", everyone))
        lines = (f"{name:5} {found['Default']['yes']:6.1%}" for name, found in risks.items())
        show("Probability: who will default, given what the rules find?", *lines)

        lost = kb.probabilities("written_off")["written_off"]
        show("Probabilistic rules: how many loans would be written off, if all were made?", f"{lost:.1%}")

        cleo = thence.FromGoal("finding(cleo, Variable, State)")
        prices = {"CreditReport": 40, "Reference": 150}
        advice = lending.rank_observations(cleo, costs=prices, among=prices)
        show("Decision: lend to Cleo, or find out more first?", advice)

        why = kb.why("offer(cleo, Action)", picture="svg" if picture else None)
        show("Explanation: from the records to Cleo's offer", why)
        if picture and why.picture:
            why.picture.save(picture)
