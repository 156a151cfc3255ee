# Raiffa's oil wildcatter, in thousands of dollars: pay for a seismic test, and then drill?
nodes:
  Oil:
    table: {dry: 0.5, wet: 0.3, soaking: 0.2}

  Seismic:
    states: [closed, open, diffuse]
    parents: [Oil]
    table:
      dry: [0.1, 0.3, 0.6]
      wet: [0.3, 0.4, 0.3]
      soaking: [0.5, 0.4, 0.1]

  Test:
    options: [yes, no]

  Report:
    states: [closed, open, diffuse, none]
    parents: [Test, Seismic]
    table:
      yes: {closed: closed, open: open, diffuse: diffuse}
      no: {closed: none, open: none, diffuse: none}

  Drill:
    options: [yes, no]
    parents: [Test, Report]

  Fee:
    parents: [Test]
    utility: {yes: -10, no: 0}

  Profit:
    parents: [Drill, Oil]
    utility:
      yes: {dry: -70, wet: 50, soaking: 200}
      no: {dry: 0, wet: 0, soaking: 0}
