:- module(thence_problog_builtins, []).
:- set_module(base(system)).
:- use_module(guard, [guarded/1]).

/** <module> What the predicates for probabilistic rules do in a plain question

The grounder has its own reading of each, in uncertain_library.pl.
*/

:- multifile thence_guard:replacement/1.

thence_guard:replacement(all(Item, Goal, Set)) :-
    guarded(all_or_none(Item, Goal, Set)),
    Set \== [].
thence_guard:replacement(all_or_none(Item, Goal, Set)) :-
    guarded((findall(Item, Goal, Items), list_to_set(Items, Set))).
% To ProbLog these are negated conjunctions, with or without a space before the bracket.
thence_guard:replacement(\+(A, B)) :-
    \+ guarded((A, B)).
thence_guard:replacement(\+(A, B, C)) :-
    \+ guarded((A, B, C)).
thence_guard:replacement(\+(A, B, C, D)) :-
    \+ guarded((A, B, C, D)).
thence_guard:replacement(possible(Goal)) :-
    guarded(Goal).
thence_guard:replacement(writenl(Term)) :-
    guarded(writeln(Term)).
thence_guard:replacement(state_of(Network, Variable, State)) :-
    uncertain(state_of(Network, Variable, State)).
thence_guard:replacement(select_uniform(Id, Values, Value, Rest)) :-
    uncertain(select_uniform(Id, Values, Value, Rest)).
thence_guard:replacement(select_weighted(Id, Pairs, Value, Rest)) :-
    uncertain(select_weighted(Id, Pairs, Value, Rest)).
thence_guard:replacement(select_weighted(Id, Weights, Values, Value, Rest)) :-
    uncertain(select_weighted(Id, Weights, Values, Value, Rest)).

uncertain(Goal) :-
    guarded('$uncertain'(choice(library, 0, [_-Goal], []))).
