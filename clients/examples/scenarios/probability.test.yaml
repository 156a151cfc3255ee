name: A joint table
sources: ../lights.yaml
steps:
  - posterior: Home
    expect: {1: 0.6}
  - posterior: Home
    evidence: {Lights: 0}
    expect: {1: 0.25}
  - posterior: Home
    evidence: {Lights: 1}
    expect: {1: 5/6}
  - posterior: Home
    evidence: {Lights: 0}
    normalise: no
    expect: [0.3, 0.1]
  - independent: [Lights, Home]
    expect: no

---
name: Two dice and their sum
sources:
  dice.yaml: |
    nodes:
      A: {states: [1, 2, 3, 4, 5, 6], table: uniform}
      B: {states: [1, 2, 3, 4, 5, 6], table: uniform}
      Sum:
        states: [2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]
        parents: [A, B]
        table:
          1: {1: 2, 2: 3, 3: 4, 4: 5, 5: 6, 6: 7}
          2: {1: 3, 2: 4, 3: 5, 4: 6, 5: 7, 6: 8}
          3: {1: 4, 2: 5, 3: 6, 4: 7, 5: 8, 6: 9}
          4: {1: 5, 2: 6, 3: 7, 4: 8, 5: 9, 6: 10}
          5: {1: 6, 2: 7, 3: 8, 4: 9, 5: 10, 6: 11}
          6: {1: 7, 2: 8, 3: 9, 4: 10, 5: 11, 6: 12}
steps:
  - independent: [A, B]
    expect: yes
  - independent: [A, B]
    given: Sum
    expect: no
  - posterior: B
    evidence: {A: 6, Sum: 7}
    expect: {1: 1}

---
name: Two tests for a rare illness
sources:
  screening.yaml: |
    nodes:
      Ill:
        table: {yes: 0.01, no: 0.99}
      First: &test
        states: [positive, negative]
        parents: [Ill]
        table:
          yes: {positive: 0.8}
          no: {positive: 0.096}
      Second: *test
steps:
  - posterior: Ill
    evidence: {First: positive}
    expect: {yes: 0.0776398}
  - posterior: Ill
    evidence: {First: positive, Second: positive}
    expect: {yes: 0.4122691}

---
name: Burglary
sources: ../burglary.bif
steps:
  - posterior: Burglary
    evidence: &both {JohnCalls: yes, MaryCalls: yes}
    normalise: no
    expect: {yes: 0.00059224259}
  - posterior: Burglary
    evidence: *both
    expect:
      Burglary: {yes: 0.2841718}
      evidence_probability: 0.002084100239

---
name: Copies of one coin never differ
sources:
  copies.yaml: |
    nodes:
      Coin: {states: [heads, tails], table: uniform}
      Left: &copy
        states: [heads, tails]
        parents: [Coin]
        table: {heads: heads, tails: tails}
      Right: *copy
      Differ:
        states: [yes, no]
        parents: [Left, Right]
        table:
          heads: {heads: no, tails: yes}
          tails: {heads: yes, tails: no}
steps:
  - posterior: Differ
    expect: {yes: 0}
  - posterior: Coin
    evidence: {Left: heads, Right: tails}
    error: IMPOSSIBLE_EVIDENCE

---
name: Uncertain evidence lasts for one question
sources:
  leak.yaml: |
    nodes:
      Leak:
        table: {yes: 0.2, no: 0.8}
steps:
  - posterior: Leak
    likelihood: {Leak: [4, 1]}
    expect: {yes: 0.5}
  - posterior: Leak
    expect: {yes: 0.2}

---
name: The likeliest pair need not hold the likeliest A
sources:
  pair.yaml: |
    variables: {A: [0, 1], B: [0, 1]}
    joint:
      0, 0: 0.4
      0, 1: 0
      1, 0: 0.3
      1, 1: 0.3
steps:
  - most_probable:
    expect: {A: 0, B: 0, probability: 0.4}
  - marginal_map: A
    expect: {A: 1, probability: 0.6}
