:- module(thence_annotations,
          [ annotation_operator/3,      % ?Priority, ?Type, ?Name
            annotated_clauses/2,        % +Term, -Clauses
            annotated_term/2,           % +Clause, -Term
            marked_body/3,              % +Marked, -Mark, -Body
            inhibits/1,                 % +Mark
            inhibiting_clause/1,        % +Clause
            outcome_probabilities/2,    % +Outcomes, -Probabilities
            probabilistic_error/3       % +Reason, +Format, +Arguments
          ]).
:- set_module(base(system)).
:- use_module(library(apply), [foldl/5, maplist/2, maplist/3]).
:- use_module(library(lists), [member/2, nth0/3, sum_list/2]).
:- use_module(library(pairs), [pairs_keys_values/3]).

/** <module> ProbLog's annotations, stored as ordinary clauses

Each head of an annotated clause becomes one clause, in the place where it was written:

    Head :- '$uncertain'(Mark), Body.

So clause order, indexing, transactions and the removal of sources need to know nothing of probability.
Plain Prolog raises an error when it reaches '$uncertain'/1. The grounder reads the Mark, one of:

  - choice(Id, Index, Outcomes, Variables): this head is number Index of Outcomes, a list of
    Annotation-Head. Each binding of Variables, which are all those of the clause, is a choice of its own.
  - inhibition: the clause was written `\+Head :- Body`.
*/

%!  annotation_operator(?Priority, ?Type, ?Name) is nondet.
%
%   Prolog reads `?::a` and `0.5::\+a` with the symbols run together, so those are operators too.

annotation_operator(950, xfx, ::).
annotation_operator(950, xfx, ::\+).
annotation_operator(950, fx, ?::).
annotation_operator(1200, xfx, <-).
annotation_operator(900, fy, not).

%!  annotated_clauses(+Term, -Clauses) is semidet.
%
%   The clauses to store for Term. Fails if Term is plain Prolog.

annotated_clauses(Term, _) :-
    var(Term),
    !,
    fail.
annotated_clauses(<-(Head, Body), Clauses) :-
    !,
    (   rule_clauses(Head, Body, Clauses0)
    ->  Clauses = Clauses0
    ;   Clauses = [(Head :- Body)]
    ).
annotated_clauses((Head :- Body), Clauses) :-
    !,
    rule_clauses(Head, Body, Clauses).
annotated_clauses(Head, Clauses) :-
    rule_clauses(Head, true, Clauses).

rule_clauses(Head, Body, [Clause]) :-
    negated(Head, Atom),
    !,
    marked_clause(Atom, inhibition, Body, Clause).
rule_clauses(Head, Body, Clauses) :-
    phrase(disjuncts(Head), Disjuncts),
    once(( member(Some, Disjuncts), annotated(Some, _) )),
    maplist(outcome, Disjuncts, Outcomes),
    check_known_probabilities(Outcomes),
    flag(thence_annotated_clause, Id, Id + 1),
    term_variables(Outcomes-Body, Variables),
    foldl(outcome_clause(Id, Outcomes, Variables, Body), Outcomes, Clauses, 0, _).

disjuncts(Head) -->
    (   { nonvar(Head), Head = (Left ; Right) }
    ->  disjuncts(Left),
        disjuncts(Right)
    ;   [Head]
    ).

outcome(Disjunct, Outcome) :-
    (   annotated(Disjunct, Outcome0)
    ->  Outcome = Outcome0
    ;   probabilistic_error('INVALID_MODEL',
                            "each head of a disjunction needs a probability, and ~q has none", [Disjunct])
    ).

annotated(Term, _) :- var(Term), !, fail.
annotated(?::(Head), (?)-Head).
annotated(::\+(Annotation, Atom), Annotation-(\+Atom)).
annotated(::(Annotation, Head0), Annotation-Head) :-
    (   negated(Head0, Atom)
    ->  Head = (\+Atom)
    ;   Head = Head0
    ).

negated(Head, _) :- var(Head), !, fail.
negated(\+Atom, Atom).
negated(not(Atom), Atom).

outcome_clause(Id, Outcomes, Variables, Body, _-Head, Clause, Index, Next) :-
    Next is Index + 1,
    (   negated(Head, Atom)
    ->  true
    ;   Atom = Head
    ),
    marked_clause(Atom, choice(Id, Index, Outcomes, Variables), Body, Clause).

marked_clause(Atom, Mark, Body, Clause) :-
    (   \+ callable(Atom)
    ->  probabilistic_error('INVALID_MODEL', "an annotation belongs on an atom or a compound term, not on ~q",
                            [Atom])
    ;   Body == true
    ->  Clause = (Atom :- '$uncertain'(Mark))
    ;   Clause = (Atom :- '$uncertain'(Mark), Body)
    ).

check_known_probabilities(Outcomes) :-
    pairs_keys_values(Outcomes, Annotations, _),
    (   ground(Annotations)
    ->  outcome_probabilities(Outcomes, _)
    ;   true
    ).

%!  annotated_term(+Clause, -Term) is semidet.
%
%   Term is what the user wrote for a stored Clause. The first clause of a disjunction stands for all of
%   it, and the others give `[]`. Fails if Clause is plain Prolog.

annotated_term((Atom :- Marked), Term) :-
    marked_body(Marked, Mark, Body),
    ( Body == true -> Rule = Head ; Rule = (Head :- Body) ),
    (   Mark = choice(_, 0, Outcomes, _)
    ->  outcomes_head(Outcomes, Head),
        Term = Rule
    ;   Mark == inhibition
    ->  Head = (\+Atom),
        Term = Rule
    ;   Term = []
    ).

outcomes_head([Annotation-Atom|Outcomes], Head) :-
    (   Outcomes == []
    ->  Head = ::(Annotation, Atom)
    ;   Head = (::(Annotation, Atom) ; Rest),
        outcomes_head(Outcomes, Rest)
    ).

%!  marked_body(+Marked, -Mark, -Body) is semidet.

marked_body('$uncertain'(Found), Mark, Body) => Mark = Found, Body = true.
marked_body(('$uncertain'(Found), Rest), Mark, Body) => Mark = Found, Body = Rest.
marked_body(_, _, _) => fail.

%!  inhibits(+Mark) is semidet.
%
%   The clause speaks against its head.

inhibits(inhibition).
inhibits(choice(_, Index, Outcomes, _)) :-
    nth0(Index, Outcomes, _-Head),
    Head = (\+ _).

%!  inhibiting_clause(+Clause) is semidet.
%
%   Such a clause is stored first, so that plain Prolog meets it before any that would say "true".

inhibiting_clause((_ :- Marked)) :-
    marked_body(Marked, Mark, _),
    inhibits(Mark).

%!  outcome_probabilities(+Outcomes, -Probabilities) is det.
%
%   The annotations as floats, or `[]` for a decision.

outcome_probabilities(Outcomes, []) :-
    maplist(decided, Outcomes),
    !.
outcome_probabilities(Outcomes, Probabilities) :-
    maplist(outcome_probability, Outcomes, Probabilities),
    sum_list(Probabilities, Total),
    (   Total =< 1.000001
    ->  true
    ;   pairs_keys_values(Outcomes, _, Heads),
        probabilistic_error('INVALID_MODEL', "the probabilities of ~q exclude each other but sum to ~w",
                            [Heads, Total])
    ).

decided(Annotation-_) :-
    Annotation == (?).

outcome_probability(Annotation-Head, Probability) :-
    (   catch(Probability is float(Annotation), error(_, _), fail),
        Probability >= -1.0e-9,
        Probability =< 1.000001
    ->  true
    ;   probabilistic_error('INVALID_MODEL', "the probability of ~q must be a number from 0 to 1, not ~q",
                            [Head, Annotation])
    ).

%!  probabilistic_error(+Reason, +Format, +Arguments)

probabilistic_error(Reason, Format, Arguments0) :-
    copy_term_nat(Arguments0, Arguments),
    numbervars(Arguments, 0, _, [singletons(true)]),
    format(string(Message), Format, Arguments),
    throw(thence_error(Reason, Message)).
