# A full joint table: are the lights on, and is anyone home?
variables:
  Lights: [0, 1]
  Home: [0, 1]
joint:
  0, 0: 0.3
  0, 1: 0.1
  1, 0: 0.1
  1, 1: 0.5
