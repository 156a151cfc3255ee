:- module(thence_expansion,
          [ expanded/2,                 % +Term, -Terms
            has_expansion_hooks/0
          ]).
:- set_module(base(system)).
:- use_module(declarations, [own/2]).
:- use_module(guard, [control_kinds/2]).

/** <module> Grammar rules, and the user's term_expansion/2 and goal_expansion/2

The hooks are ordinary predicates of `kb`. They run in the sandbox, and their results are guarded like
any other clause.
*/

has_expansion_hooks :-
    (   own(term_expansion, 2)
    ->  true
    ;   own(goal_expansion, 2)
    ).

%!  expanded(+Term, -Terms) is det.

expanded(Term, Terms) :-
    (   own(term_expansion, 2),
        kb:term_expansion(Term, Result)
    ->  ( is_list(Result) -> Results = Result ; Results = [Result] )
    ;   Results = [Term]
    ),
    translated(Results, Terms).

translated([], []).
translated([Term|Terms], [Clause|Clauses]) :-
    (   subsumes_term((_ --> _), Term)
    ->  dcg_translate_rule(Term, Rule)
    ;   Rule = Term
    ),
    (   own(goal_expansion, 2),
        subsumes_term((_ :- _), Rule)
    ->  Rule = (Head :- Body),
        expanded_goal(Body, Expanded),
        Clause = (Head :- Expanded)
    ;   Clause = Rule
    ),
    translated(Terms, Clauses).

expanded_goal(Goal, Expanded) :-
    expanded_goal([], Goal, Expanded).

expanded_goal(Earlier, Goal, Expanded) :-
    (   var(Goal)
    ->  Expanded = Goal
    ;   \+ ( lists:member(Done, Earlier), Done =@= Goal ),
        kb:goal_expansion(Goal, Next)
    ->  expanded_goal([Goal|Earlier], Next, Expanded)
    ;   control_kinds(Goal, Kinds)
    ->  thence_guard:map_goals(thence_expansion:expanded_goal(Earlier), Kinds, Goal, Expanded)
    ;   Expanded = Goal
    ).
