# Should we take the umbrella? Enter the forecast as evidence, or ask what it would be worth.
nodes:
  Weather:
    table: {sun: 0.7, rain: 0.3}

  Forecast:
    states: [good, bad]
    parents: [Weather]
    table:
      sun: [0.8, 0.2]
      rain: [0.1, 0.9]

  Umbrella:
    options: [leave, take]

  Comfort:
    parents: [Umbrella, Weather]
    utility:
      leave: {sun: 100, rain: 0}
      take: {sun: 20, rain: 70}
