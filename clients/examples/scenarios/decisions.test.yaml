name: The umbrella
sources: ../umbrella.yaml
steps:
  - decide:
    expect:
      best: leave
      options: {leave: 70, take: 35}
  - decide: {Forecast: bad}
    expect: {best: take, expected_utility: 52.926829}
  - vpi: Forecast
    expect: 7.7
  - vpi: Weather
    expect: 21
  - name: a forecast is worth nothing once the weather is known
    vpi: Forecast
    evidence: {Weather: rain}
    expect: 0
  - rank_observations:
    costs: {Forecast: 5, Weather: 20}
    expect: Forecast

---
name: Test, then repair
sources:
  workshop.yaml: |
    nodes:
      Fault:
        table: {yes: 0.25, no: 0.75}
      Test:
        options: [test, skip]
      Result:
        states: [faulty, sound, none]
        parents: [Test, Fault]
        table:
          test: {yes: faulty, no: sound}
        otherwise: none
      Repair:
        options: [repair, ignore]
        parents: [Result]
      Fee:
        parents: [Test]
        utility: {test: -5, skip: 0}
      Bill:
        parents: [Repair, Fault]
        utility:
          repair: {yes: -30, no: -30}
          ignore: {yes: -100, no: 0}
steps:
  - decide:
    expect: {best: test, expected_utility: -12.5}
  - decide: {Test: test, Result: faulty}
    expect: repair
