"""Learn who will leave from a table of made-up customers, then use the tree as ordinary rules."""

from pathlib import Path

import thence

TRAIN = Path(__file__).with_name("churn-train.csv")
TEST = Path(__file__).with_name("churn-test.csv")

with thence.local() as client:
    kb = client.kb("shop", create=True)
    for learner in ("naive_bayes", "tree"):
        report = kb.cross_validate(TRAIN, target="churned", learner=learner)
        print(f"{learner}: {report.accuracy:.1%} right on rows that it has not seen")

    tree = kb.learn_tree("churn", TRAIN, target="churned")
    print(f"{tree.leaves} rules from {tree.rows} rows")
    print("The first test rows:", kb.classify("churn", TEST)[:5])

    kb.tell("""
        customer(ann, [contract=monthly, months=4, monthly_fee=89.5, support_calls=0]).
        customer(bob, [contract=two_year, months=40, support_calls=3]).
        offer_discount(Name) :- customer(Name, Case), churn(Case, yes).
    """)
    print("Offer a discount to:", [row["Name"] for row in kb.ask("offer_discount(Name)")])
