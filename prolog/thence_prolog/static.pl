:- module(thence_static,
          [ note_rule/1,                % +Head
            make_static/0,
            make_dynamic/1,             % +Head
            erase_any/1                 % +Ref
          ]).
:- set_module(base(system)).

/** <module> Rules at full speed

A static predicate runs up to a third faster, but cannot change. So one that has rules is made static
between requests, and dynamic again just before its clauses change. Programs see no difference.
*/

:- dynamic has_new_rule/2.

%!  note_rule(+Head) is det.

note_rule(Head) :-
    functor(Head, Name, Arity, _),
    ( has_new_rule(Name, Arity) -> true ; assertz(has_new_rule(Name, Arity)) ).

%!  make_static is det.
%
%   Call this outside any transaction.

make_static :-
    forall(( retract(has_new_rule(Name, Arity)),
             thence_declarations:own(Name, Arity),
             functor(Head, Name, Arity),
             \+ predicate_property(kb:Head, tabled),
             \+ predicate_property(kb:Head, incremental),
             predicate_property(kb:Head, number_of_clauses(Count)),
             between(1, 100, Count)
           ),
           compile_predicates(kb:[Name/Arity])).

%!  make_dynamic(+Head) is det.
%
%   Head is of a predicate that the user defines.

make_dynamic(Head) :-
    (   '$get_predicate_attribute'(kb:Head, dynamic, 1)
    ->  true
    ;   functor(Head, Name, Arity, _),
        dynamic(kb:Name/Arity)
    ).

%!  erase_any(+Ref) is semidet.
%
%   As erase/1, for a clause that may be static. Fails if it is already gone.

erase_any(Ref) :-
    catch(erase(Ref), error(Formal, _), erase_static(Formal, Ref)).

erase_static(permission_error(_, _, _), Ref) :-
    clause_property(Ref, predicate(Indicator)),
    dynamic(Indicator),
    erase(Ref).
