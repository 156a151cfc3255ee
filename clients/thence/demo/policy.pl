% What the records say about an applicant, in the risk network's terms.
finding(Name, 'Burden', heavy) :-
    applicant(Name, Income, Debt, _, _, _),
    Debt / Income > 0.4.
finding(Name, 'Burden', light) :-
    applicant(Name, Income, Debt, _, _, _),
    Debt / Income =< 0.4.
finding(Name, 'Job', steady) :-
    applicant(Name, _, _, Years, _, _),
    Years >= 2.
finding(Name, 'Arrears', yes) :-
    applicant(Name, _, _, _, Missed, _),
    Missed > 0.

% The desk's policy asks the prover and the decision network.
offer(Name, refer) :-
    applicant(Name, _, _, _, _, _),
    entailed(needs_review(Name)).
offer(Name, Action) :-
    applicant(Name, _, _, _, _, _),
    \+ entailed(needs_review(Name)),
    best_action(lending, finding(Name), Action, _).

works_for(Name, Employer) :-
    applicant(Name, _, _, _, _, Employer).

% A default is written off unless collection, or a claim on steady wages, recovers it.
0.3::recovered.
0.5::recovered :- state_of(risk, 'Job', steady).
written_off :- state_of(risk, 'Default', yes), \+ recovered.
