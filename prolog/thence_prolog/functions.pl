:- module(thence_functions, []).
:- set_module(base(system)).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(bridge, [python/3]).
:- use_module(links, [link/2]).
:- use_module(tables, [note_effect/0]).

/** <module> Predicates written in Python

They live in module `thence_python`, and a program sees them as it sees a library's.
*/

:- set_module(thence_python:base(system)).
:- public define/4, solve/3.

%!  define(+Name, +Inputs, +Outputs, -Done) is det.
%
%   Define the predicate whose first Inputs arguments go to the Python function `Name/Arity`, and whose
%   other Outputs arguments are unified with each row that it returns.

define(Name, Inputs, Outputs, true) :-
    length(Ins, Inputs),
    length(Outs, Outputs),
    append(Ins, Outs, Arguments),
    Head =.. [Name|Arguments],
    Arity is Inputs + Outputs,
    atomic_list_concat([Name, Arity], /, Function),
    retractall(thence_python:Head),
    assertz(thence_python:(Head :- thence_functions:solve(Function, Ins, Outs))),
    export(thence_python:Name/Arity),
    link(Name, Arity).

% The result depends on more than the program, so no table that holds it may outlive the query.
solve(Function, Ins, Outs) :-
    note_effect,
    ( ground(Ins) -> Sent = Ins ; copy_term_nat(Ins, Sent) ),
    findall(Rows, python(Function, Sent, Rows), [Rows]),
    member(Outs, Rows).
