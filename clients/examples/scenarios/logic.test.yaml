name: Socrates, by Prolog and by resolution
sources:
  socrates.pl: |
    man(socrates).
    mortal(X) :- man(X).
steps:
  - ask: mortal(socrates)
    expect: yes
  - ask: mortal(Who)
    expect: [socrates]
  - prove: Mortal(Socrates)
    expect: proved

  # Prolog says no to whatever it cannot derive. The prover says only that it does not follow.
  - ask: mortal(zeus)
    expect: no
  - prove: Mortal(Zeus)
    expect: not_entailed
  - tell: man(zeus).
  - ask: mortal(Who)
    expect: [socrates, zeus]

---
name: Curiosity killed the cat
sources: ../curiosity.fol
steps:
  - name: six sentences make seven clauses, and only the dog needs a new name
    clausify:
    expect:
      - clauses: ["Dog(Sk1)", "Owns(Jack, Sk1)"]
      - clauses: {count: 1}
      - clauses: {count: 1}
      - clauses: {count: 1}
      - clauses: {count: 1}
      - clauses: {count: 1}
  - prove: Kills(Curiosity, Tuna)
    expect: proved
  - prove: Kills(Jack, Tuna)
    expect: disproved
  - prove: Kills(x, Tuna)
    expect:
      answers: [x = Curiosity]

  - name: lose the ¬ in the third sentence
    load:
      curiosity.fol: |
        Dog(Rex) ∧ Owns(Jack, Rex)
        ¬Dog(y) ∨ ¬Owns(x, y) ∨ AnimalLover(x)
        ¬AnimalLover(x) ∨ ¬Animal(y) ∨ Kills(x, y)
        Kills(Jack, Tuna) ∨ Kills(Curiosity, Tuna)
        Cat(Tuna)
        ¬Cat(x) ∨ Animal(x)
  - prove: Kills(Curiosity, Tuna)
    expect: not_entailed

---
name: Three things that do not follow
steps:
  - prove: Rain
    assuming: [Hot ∨ Cold, ¬Hot ∨ ¬Cold]
    expect: not_entailed
  - name: nothing says that Tom is fed
    prove: Calm(x)
    assuming: |
      Cat(Tom)
      ∀x: Cat(x) ∧ Fed(x) ⇒ Calm(x)
    expect: {verdict: not_entailed, answers: []}
  - name: counting up from zero need never reach Kay
    prove: N(Kay)
    assuming: |
      N(Zero)
      ∀x: N(x) ⇒ N(S(x))
    expect: not_entailed
