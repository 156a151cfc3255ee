# Whether to order a biopsy. The figures are made up.
nodes:
  Smoker:
    table: {yes: 0.3, no: 0.7}

  Cancer:
    states: [yes, no]
    parents: [Smoker]
    table:
      yes: [0.05, 0.95]
      no: [0.01, 0.99]

  Cough:
    states: [yes, no]
    parents: [Cancer]
    table:
      yes: [0.7, 0.3]
      no: [0.2, 0.8]

  Xray:
    states: [shadow, clear]
    parents: [Cancer]
    table:
      yes: [0.9, 0.1]
      no: [0.1, 0.9]

  Plan:
    options: [wait, biopsy]

  Outcome:
    parents: [Plan, Cancer]
    utility:
      wait: {yes: -100, no: 0}
      biopsy: {yes: -30, no: -15}
