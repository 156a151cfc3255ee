:- module(thence_units,
          [ current_unit/1,             % -Unit
            enter_unit/3,               % +Unit, +Back, +Front
            next_number/2,              % +End, -Number
            skip_numbers/1,             % +Count
            declaration_number/3,       % +Unit, +Declaration, -Number
            rank_unit/1,                % +Unit
            unrank_unit/1,              % +Unit
            unit_place/3,               % +Unit, +Number, -Place
            log_added/3,                % +Unit, +Number, +What
            log_erased/2,               % +Unit, +Number
            take_log/2                  % -Added, -Erased
          ]).
:- set_module(base(system)).

/** <module> Where a clause belongs

A unit is a source, known by its name; or `told`; or `scratch`, which ends with the query. The clauses of
a unit are numbered upwards from 0, or downwards from -1 when added in front. A predicate's clauses run in
this order: those told in front, those of each source in the order that the sources were first loaded, and
the rest of those told.
*/

:- dynamic rank/2, added/2, erased/2.

:- nb_setval('$thence_unit', scratch).

current_unit(Unit) :-
    b_getval('$thence_unit', Unit).

%!  enter_unit(+Unit, +Back, +Front) is det.
%
%   Until backtracking, add to Unit. Back and Front are the next numbers to give at each end.

enter_unit(Unit, Back, Front) :-
    b_setval('$thence_unit', Unit),
    b_setval('$thence_numbers', numbers(Back, Front)).

%!  next_number(+End, -Number) is det.

next_number(back, Number) :-
    b_getval('$thence_numbers', Numbers),
    arg(1, Numbers, Number),
    Next is Number + 1,
    nb_setarg(1, Numbers, Next).
next_number(front, Number) :-
    b_getval('$thence_numbers', Numbers),
    arg(2, Numbers, Number),
    Next is Number - 1,
    nb_setarg(2, Numbers, Next).

skip_numbers(Count) :-
    b_getval('$thence_numbers', Numbers),
    arg(1, Numbers, Number),
    Next is Number + Count,
    nb_setarg(1, Numbers, Next).

%!  declaration_number(+Unit, +Declaration, -Number) is det.
%
%   A told declaration is stored among the told clauses, and so is numbered with them.

declaration_number(Unit, Declaration, Number) :-
    (   Unit == told
    ->  next_number(back, Number),
        log_added(told, Number, (:- Declaration))
    ;   Number = 0
    ).

%!  rank_unit(+Unit) is det.
%
%   Put a source after the others, unless it already has a place.

rank_unit(Unit) :-
    (   rank(Unit, _)
    ->  true
    ;   flag(thence_rank, Rank, Rank + 1),
        assertz(rank(Unit, Rank))
    ).

unrank_unit(Unit) :-
    retractall(rank(Unit, _)).

%!  unit_place(+Unit, +Number, -Place) is det.
%
%   The standard order of Places is the order of clauses.

unit_place(Unit, Number, Rank-Number) :-
    (   rank(Unit, Ranked)
    ->  Rank = Ranked
    ;   Number < 0
    ->  Rank = -1
    ;   Unit == told
    ->  Rank = last
    ;   Rank = scratch
    ).

%!  log_added(+Unit, +Number, +What) is det.
%!  log_erased(+Unit, +Number) is det.
%!  take_log(-Added, -Erased) is det.
%
%   What a write must store: Number-What for each told item, and `[Unit, Number]` for each one removed.

log_added(Unit, Number, What) :-
    (   Unit == told,
        nb_current('$thence_writing', true)
    ->  assertz(added(Number, What))
    ;   true
    ).

log_erased(Unit, Number) :-
    (   ( Unit == scratch ; Unit == told, retract(added(Number, _)) ; \+ nb_current('$thence_writing', true) )
    ->  true
    ;   assertz(erased(Unit, Number))
    ).

take_log(Added, Erased) :-
    findall(Number-What, retract(added(Number, What)), Added),
    findall([Unit, Number], retract(erased(Unit, Number)), Erased).
