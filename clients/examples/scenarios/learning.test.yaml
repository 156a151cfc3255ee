name: Grades
steps:
  - name: every grade is counted
    fit: &grades {A: 1/2, B: mu, C: 2*mu, D: 1/2 - 3*mu}
    counts: {A: 14, B: 6, C: 9, D: 10}
    expect: {mu: 0.1}
  - name: the As and Bs are counted together
    fit: *grades
    counts: {"A, B": 20, C: 10, D: 10}
    start: {mu: 0}
    expect:
      steps: {1: 0, 2: 0.0833333, 3: 0.09375, 4: 0.0946970}
      mu: 0.0947882
      expected_counts: {B: 3.187293}

---
name: Twins
steps:
  - name: how many are identical, and how many of each kind are boys
    fit:
      identical boys: theta*p
      identical girls: theta*(1 - p)
      fraternal boys: (1 - theta)*q^2
      fraternal girls: (1 - theta)*(1 - q)^2
      one of each: 2*(1 - theta)*q*(1 - q)
    counts:
      identical boys: 30
      identical girls: 20
      fraternal boys: 35
      fraternal girls: 25
      one of each: 40
    expect: {theta: 1/3, p: 0.6, q: 0.55}

---
name: Two coins
steps:
  - name: no one noted which coin made each run of ten
    fit:
      first: [1/2, {heads: a, tails: 1 - a}]
      second: [1/2, {heads: b, tails: 1 - b}]
    counts:
      - {heads: 5, tails: 5}
      - {heads: 9, tails: 1}
      - {heads: 8, tails: 2}
      - {heads: 4, tails: 6}
      - {heads: 7, tails: 3}
    start: {a: 0.6, b: 0.5}
    within: 0.000001
    expect:
      steps: {2: {a: 0.713012, b: 0.581339}}
      parameters: {a: 0.796789, b: 0.519583}

---
name: Which bag of sweets?
steps:
  - name: three limes in a row
    weigh_hypotheses:
      no lime: [0.1, {lime: 0, cherry: 1}]
      a quarter: [0.2, {lime: 0.25, cherry: 0.75}]
      half: [0.4, {lime: 0.5, cherry: 0.5}]
      three quarters: [0.2, {lime: 0.75, cherry: 0.25}]
      all lime: [0.1, {lime: 1, cherry: 0}]
    observed: [lime, lime, lime]
    expect:
      posterior: [0, 0.0131579, 0.2105263, 0.3552632, 0.4210526]
      maximum_a_posteriori: all lime
      prediction: {lime: 0.7960526}

---
name: Play tennis
description: The fourteen Saturday mornings of Quinlan's "Induction of decision trees" (1986).
steps:
  - learn_naive_bayes: odds
    target: play
    smoothing: 0
    table: &mornings |
      play, outlook,  temperature, humidity, wind
      yes,  overcast, hot,         high,     calm
      yes,  overcast, hot,         normal,   calm
      yes,  overcast, mild,        high,     windy
      yes,  overcast, cool,        normal,   windy
      yes,  rain,     mild,        high,     calm
      yes,  rain,     mild,        normal,   calm
      yes,  rain,     cool,        normal,   calm
      no,   rain,     mild,        high,     windy
      no,   rain,     cool,        normal,   windy
      yes,  sunny,    mild,        normal,   windy
      yes,  sunny,    cool,        normal,   calm
      no,   sunny,    hot,         high,     calm
      no,   sunny,    hot,         high,     windy
      no,   sunny,    mild,        high,     calm
  - posterior: play
    evidence: {outlook: sunny, temperature: cool, humidity: high, wind: windy}
    expect: {no: 0.7954173}
  - posterior: play
    evidence: {outlook: sunny, temperature: cool}
    expect: {no: 0.4736842}

  - learn_tree: tennis
    table: *mornings
    target: play
    pruning: none
    expect: {leaves: 5}
  - name: the outlook comes first, and an overcast one settles it
    classify: tennis
    table:
      - {outlook: overcast, temperature: hot, humidity: high, wind: windy}
      - {outlook: sunny, temperature: hot, humidity: high, wind: calm}
      - {outlook: rain, temperature: hot, humidity: high, wind: calm}
    expect: [yes, no, yes]
