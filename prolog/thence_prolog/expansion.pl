:- module(thence_expansion,
          [ conditional/3,              % +Term, +Before, -After
            expanded/2,                 % +Term, -Terms
            has_expansion_hooks/0
          ]).
:- set_module(base(system)).
:- use_module(declarations, [own/2]).
:- use_module(guard, [control_kinds/2, guarded/1]).

/** <module> Conditional compilation, grammar rules, and the user's term_expansion/2 and goal_expansion/2

The hooks are ordinary predicates of `kb`. They run in the sandbox, and their results are guarded like
any other clause.
*/

has_expansion_hooks :-
    (   own(term_expansion, 2)
    ->  true
    ;   own(goal_expansion, 2)
    ).

%!  conditional(+Term, +Before, -After) is semidet.
%
%   Term is part of an `:- if`, or lies in a branch that is skipped. Before and After say of each open
%   `:- if`, innermost first, whether it is `taking` a branch, still `seeking` one, or `done`.
%   A section of plunit's tests is skipped.

conditional((:- if(Goal)), Before, After) =>
    ( is_skipping(Before) -> Branch = done ; branch(Goal, Branch) ),
    After = [Branch|Before].
conditional((:- elif(Goal)), [Last|Outer], After) =>
    ( Last == seeking -> branch(Goal, Branch) ; Branch = done ),
    After = [Branch|Outer].
conditional((:- else), Before, After), Before \== [] => conditional((:- elif(true)), Before, After).
conditional((:- endif), [_|Outer], After) => After = Outer.
conditional((:- begin_tests(_)), Before, After) => After = [done|Before].
conditional((:- begin_tests(_, _)), Before, After) => After = [done|Before].
conditional((:- end_tests(_)), [_|Outer], After) => After = Outer.
conditional(_, Before, After) => is_skipping(Before), After = Before.

is_skipping([Branch|_]) :-
    Branch \== taking.

branch(Goal, Branch) :-
    ( guarded(Goal) -> Branch = taking ; Branch = seeking ).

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
