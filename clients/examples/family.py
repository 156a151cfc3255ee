"""Rules and facts behind the service: ask, suppose, change, and ask why."""

from pathlib import Path

import thence

with thence.local() as client:
    kb = client.kb("family", create=True)
    kb.load(Path(__file__).with_name("family.pl"))

    collectors = kb.ask("may_collect(Who, Child)", bind={"Child": "jim"})
    print("May collect Jim:", sorted(answer["Who"] for answer in collectors))

    print("Tom, were he abroad:", bool(kb.ask("may_collect(tom, jim)", assuming="abroad(tom).")))
    print(kb.why("may_collect(tom, jim)"))

    kb.tell("abroad(bob).")
    print(kb.why_not("may_collect(bob, jim)"))

    people = ["tom", "liz", "pat"]
    for person, item in zip(people, kb.ask_batch("ancestor(A, _)", {"A": people}), strict=True):
        print(person, "has", len(item), "descendants")
