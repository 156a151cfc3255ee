# Causes that act independently need one number each, not a table over all of them.
nodes:
  Cold:
    table: {yes: 10%, no: 90%}
  Flu:
    table: {yes: 4%, no: 96%}
  Malaria:
    table: {yes: 0.1%, no: 99.9%}

  Cough:
    states: [yes, no]
    noisy_or: {Cold: 0.7, Flu: 0.5}
    leak: 0.02

  Fever:
    states: [high, mild, none]
    noisy_max:
      Cold: [0.02, 0.38, 0.6]
      Flu: [0.5, 0.3, 0.2]
      Malaria: [0.8, 0.1, 0.1]
    leak: [0.001, 0.009, 0.99]

  StayHome:
    states: [yes, no]
    parents: [Fever, Cough]
    table:
      none, no: no
      none, yes: [0.2, 0.8]
    otherwise: yes
