patient(p17). patient(p18). patient(p19).

packs_a_year(p17, 300).
packs_a_year(p18, 0).
packs_a_year(p19, 120).
complaint(p17, cough).
complaint(p19, cough).
xray(p17, shadow).

finding(Patient, 'Smoker', yes) :- packs_a_year(Patient, Packs), Packs > 0.
finding(Patient, 'Smoker', no) :- packs_a_year(Patient, 0).
finding(Patient, 'Cough', yes) :- complaint(Patient, cough).
finding(Patient, 'Xray', Result) :- xray(Patient, Result).

refer(Patient) :-
    patient(Patient),
    posterior(clinic, finding(Patient), 'Cancer', yes, Risk),
    Risk > 0.2.
