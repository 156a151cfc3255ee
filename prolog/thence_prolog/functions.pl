:- module(thence_functions,
          [ is_function/1,              % +Goal
            function_closure/2,         % +Goal, -Closure
            function_reasons/3          % +Goal, +Pairs, -Rows
          ]).
:- set_module(base(system)).
:- use_module(bridge, [python/3]).
:- use_module(errors, [fault/3]).
:- use_module(guard, []).
:- use_module(links, [link/2]).
:- use_module(tables, [note_effect/0]).

/** <module> Predicates written in Python

They live in module `thence_python`, and a program sees them as it sees a library's. Each argument has a
mode: `+` goes to the function, `-` comes from the rows that it returns, and `?` does both. `:` is a list
that goes to the function, or a closure that stands for the list of its answers as `Key = Value`.
*/

:- set_module(thence_python:base(system)).
:- public define/3, solve/5.

%!  define(+Name, +Modes, -Done) is det.
%
%   Define the predicate that calls the Python function `Name/Arity`.

define(Name, Modes, true) :-
    arguments(Modes, Arguments, Given, Pairs, Ins, Outs),
    ( memberchk(:, Modes) -> true ; Given = [] ),
    Head =.. [Name|Arguments],
    length(Modes, Arity),
    atomic_list_concat([Name, Arity], /, Function),
    retractall(thence_python:Head),
    assertz(thence_python:(Head :- thence_functions:solve(Function, Given, Pairs, Ins, Outs))),
    export(thence_python:Name/Arity),
    link(Name, Arity).

arguments([], [], _, _, [], []).
arguments([Mode|Modes], [Argument|Arguments], Given, Pairs, Ins0, Outs0) :-
    argument(Mode, Argument, Given, Pairs, Ins0-Ins, Outs0-Outs),
    arguments(Modes, Arguments, Given, Pairs, Ins, Outs).

argument(+, In, _, _, [In|Ins]-Ins, Outs-Outs).
argument(-, Out, _, _, Ins-Ins, [Out|Outs]-Outs).
argument(?, Both, _, _, [Both|Ins]-Ins, [Both|Outs]-Outs).
argument(:, Given, Given, Pairs, [Pairs|Ins]-Ins, Outs-Outs).

% The result depends on more than the program, so no table that holds it may outlive the query.
solve(Function, Given, Pairs, Ins, Outs) :-
    note_effect,
    (   is_closure(Given)
    ->  must_name_one_case(Given),
        findall(Key = Value, thence_guard:guarded(Given, Key, Value), Pairs)
    ;   Pairs = Given
    ),
    ( ground(Ins) -> Sent = Ins ; copy_term_nat(Ins, Sent) ),
    findall(Rows, python(Function, Sent, Rows), [Rows]),
    lists:member(Outs, Rows).

must_name_one_case(Closure) :-
    (   ( ground(Closure) ; Closure = _>>_ )
    ->  true
    ;   fault('INVALID_EVIDENCE', "~p has an unbound variable, and so could mix the findings of several cases; \c
                                   bind it first", [Closure])
    ).

is_closure(Term) :-
    callable(Term),
    Term \= [_|_],
    Term \= (_, _),
    Term \= (_ = _),
    Term \= _ - _.

%!  is_function(+Goal) is semidet.

is_function(Goal) :-
    callable(Goal),
    '$c_current_predicate'(_, thence_python:Goal).

%!  function_closure(+Goal, -Closure) is semidet.

function_closure(Goal, Closure) :-
    clause(thence_python:Goal, thence_functions:solve(_, Closure, _, _, _)),
    is_closure(Closure).

%!  function_reasons(+Goal, +Pairs, -Rows) is det.
%
%   Rows is the function's account of Goal, as `[Depth, Outcome, Text, Terms, File, Line]` for each step.
%   Pairs are the answers of its closure, if it has one.

function_reasons(Goal, Pairs, Rows) :-
    copy_term_nat(Goal-Pairs, Copy-Found),
    clause(thence_python:Copy, thence_functions:solve(Function, Given, Listed, Ins, _)),
    ( is_closure(Given) -> Listed = Found ; Listed = Given ),
    atom_concat('why ', Function, Reasons),
    python(Reasons, Ins, Rows).
