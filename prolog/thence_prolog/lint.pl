:- module(thence_lint,
          [ note_clause/2,              % +Clause, +At
            doubtful_calls/1            % -Calls
          ]).
:- set_module(base(system)).
:- use_module(library(lists), [member/2]).
:- use_module(clauses, [clause_parts/5]).
:- use_module(declarations, [declared/4]).
:- use_module(guard, [control_kinds/2]).
:- use_module(links, [predicate_kind/3]).
:- use_module(units, [current_unit/1]).

/** <module> Calls that can only raise an error

They are looked for at the end of a write, when all of its sources are in.
*/

:- dynamic unchecked/3.

%!  note_clause(+Clause, +At) is det.

note_clause(Clause, At) :-
    (   clause_parts(Clause, _, Goals, _, _),
        Goals \== [],
        current_unit(Unit),
        Unit \== scratch
    ->  assertz(unchecked(Goals, Unit, At))
    ;   true
    ).

%!  doubtful_calls(-Calls) is det.
%
%   Each is `[Unit, Line, Column, Code, Indicator]`, for the first call of a predicate that is
%   `undefined` or `forbidden`.

doubtful_calls(Calls) :-
    (   unchecked(_, _, _)
    ->  trie_new(Seen),
        forall(( called(Goal, _, _), asserted(Goal, Indicator) ), trie_update(Seen, Indicator, true)),
        findall([Unit, Line, Column, Code, Text],
                ( called(Goal, Unit, Line:Column),
                  functor(Goal, Name, Arity, _),
                  trie_insert(Seen, Name/Arity, true),
                  doubt(Goal, Name, Arity, Code),
                  format(atom(Text), "~q/~d", [Name, Arity])
                ),
                Calls),
        retractall(unchecked(_, _, _))
    ;   Calls = []
    ).

called(Goal, Unit, At) :-
    unchecked(Bodies, Unit, At),
    member(Body, Bodies),
    subgoal(Body, Goal).

subgoal(Body, Goal) :-
    callable(Body),
    Body \= _:_,
    (   control_kinds(Body, Kinds)
    ->  arg(Index, Kinds, Kind),
        Kind \== ?,
        arg(Index, Body, Inner),
        subgoal(Inner, Goal)
    ;   \+ functor(Body, call, _, _),
        Body \= '$uncertain'(_),
        Goal = Body
    ).

asserted(Goal, Name/Arity) :-
    memberchk(Goal, [assert(Clause), asserta(Clause), assertz(Clause), retractall(Clause)]),
    catch(clause_parts(Clause, Head, _, _, _), error(_, _), fail),
    functor(Head, Name, Arity, _).

doubt(Goal, Name, Arity, Code) :-
    \+ declared(Name, dynamic(Name/Arity), _, _),
    predicate_kind(Name, Arity, Kind),
    (   Kind == refused
    ->  Code = forbidden
    ;   Kind == direct,
        \+ predicate_property(kb:Goal, imported_from(_)),
        \+ predicate_property(kb:Goal, system),
        \+ thence_declarations:unknown_fails,
        Code = undefined
    ).
