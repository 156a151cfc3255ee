# A class exercise. Hand it out with each `expect` blank, and `thence test` marks the answers.
name: "Exercise: resolution, d-separation and the value of information"
sources:
  - ../burglary.bif
  - ../umbrella.yaml
  - dolphins.fol: |
      ∀x: Reads(x) ⇒ Literate(x)
      ∀x: Dolphin(x) ⇒ ¬Literate(x)
      ∃x: Dolphin(x) ∧ Clever(x)
steps:
  - name: 1. Does it follow that someone clever cannot read?
    prove: "∃x: Clever(x) ∧ ¬Reads(x)"
    expect: proved
  - name: 2. Are John's call and Mary's independent, given the alarm?
    independent: [JohnCalls, MaryCalls]
    given: Alarm
    network: burglary
    expect: yes
  - name: 3. What is the forecast worth, to one decimal place?
    vpi: Forecast
    network: umbrella
    within: 0.05
    expect: 7.7
