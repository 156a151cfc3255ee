:- module(thence_modules,
          [ must_not_mix_modules/2,     % +Clause, +Unit
            end_module/1                % +Unit
          ]).
:- set_module(base(system)).
:- use_module(library(lists), [member/2]).
:- use_module(clauses, [clause_parts/5, origin/4]).
:- use_module(declarations, [declared/4, reconcile/1, undeclare_flag/2]).
:- use_module(errors, [fault/3]).

/** <module> Sources that begin with module/2

They share one name space. That must never make their answers differ from swipl's unnoticed.
*/

%!  must_not_mix_modules(+Clause, +Unit) is det.
%
%   Clause is the first of its predicate in a source that has not declared it multifile or dynamic.

must_not_mix_modules(Clause, Unit) :-
    (   \+ subsumes_term(_:_, Clause),
        \+ subsumes_term((_:_ :- _), Clause),
        clause_parts(Clause, Head, _, _, _),
        functor(Head, Name, Arity, _),
        \+ memberchk(Name, [term_expansion, goal_expansion]),
        declared(Name, dynamic(Name/Arity), Other, _),
        \+ memberchk(Other, [Unit, told]),
        ( is_module(Unit) -> true ; is_module(Other) ),
        functor(Any, Name, Arity),
        clause(kb:Any, _, Ref),
        origin(Ref, Other, _, _)
    ->  fault('UNSUPPORTED',
              "~q is also defined in ~w, and modules share one name space; rename it or declare it multifile",
              [Name/Arity, Other])
    ;   true
    ).

is_module(Unit) :-
    once(declared(_, module(_), Unit, _)).

%!  end_module(+Unit) is det.
%
%   How a module has its quotes read is its own affair.

end_module(Unit) :-
    (   is_module(Unit)
    ->  forall(member(Flag, [double_quotes, back_quotes]), undeclare_flag(Unit, Flag)),
        reconcile(interim)
    ;   true
    ).
