% Each "%%" line starts a program of its own, and each "%?" line is a goal to ask it.

%% sentences
s(s(N, V)) --> np(Num, N), vp(Num, V).
np(Num, np(D, N)) --> [D], { det(D) }, noun(Num, N).
vp(Num, vp(V)) --> verb(Num, V).
noun(sg, cat) --> [cat].
noun(pl, cat) --> [cats].
verb(sg, sleep) --> [sleeps].
verb(pl, sleep) --> [sleep].
det(the).
peek(X), [X] --> [X].
%? phrase(s(T), L)
%? phrase((noun(_, N), \+ [sleep], peek(X)), [cat, sleeps], Rest)
%? phrase(s(_), oops)

%% calculator
:- use_module(library(dcg/basics)).
:- use_module(library(dcg/high_order)).
expr(V) --> term(A), more(A, V).
more(A, V) --> "+", !, term(B), { C is A + B }, more(C, V).
more(V, V) --> [].
term(V) --> blanks, ( "(" -> expr(V), ")" ; integer(V) ), blanks.
%? phrase(expr(V), `1 + (20 + 300)`)
%? phrase(sequence(integer, `,`, L), `1,2,3`)

%% characters for strings
:- set_prolog_flag(double_quotes, chars).
palindrome --> [] | [_] | [X], palindrome, [X].
word("level").
%? word(W), phrase(palindrome, W)
%? X = "ab"

%% operators
:- op(800, xfx, if).
:- op(700, xfy, and).
:- op(200, fy, ~).
wet if rain and ~ roof.
slippery if wet.
holds(rain).
holds(A and B) :- holds(A), holds(B).
holds(~ A) :- \+ holds(A).
holds(A) :- A if B, holds(B).
%? holds(slippery)
%? X if Y
%? current_op(P, T, and), term_to_atom(Term, 'a and b')

%% its own arrows
:- op(1200, xfx, <-).
(light <- power, switch).
(power <- true).
%? (H <- B)

%% vanilla interpreter
:- dynamic app/3, go/1.
solve(true) :- !.
solve((A, B)) :- !, solve(A), solve(B).
solve(G) :- predicate_property(G, built_in), !, call(G).
solve(G) :- clause(G, B), solve(B).
app([], L, L).
app([H|T], L, [H|R]) :- app(T, L, R).
go(N) :- app(X, _, [a, b]), length(X, N), write(N), format("~w", [X]).
%? solve(go(N))
%? clause(go(N), B)

%% interpreter with proofs
:- dynamic p/1, q/1, r/1, all/1.
prove(true, true) :- !.
prove((A, B), (P, Q)) :- !, prove(A, P), prove(B, Q).
prove(G, (G :- P)) :- clause(G, B), prove(B, P).
p(X) :- q(X), r(X).
q(1). q(2).
r(2).
all(G) :- call(G, X), catch(findall(Y, (q(Y), \+ assertz(r(X))), _), E, throw(E)), ignore(G).
%? prove(p(X), P)
%? clause(all(G), B)

%% forward chaining
:- dynamic known/1.
known(a). known(b).
implies([a, b], c). implies([c], d). implies([e], f).
run :- implies(Ps, C), \+ known(C), forall(member(P, Ps), known(P)), !, assertz(known(C)), writeln(C), run.
run.
%? run, findall(X, known(X), L)

%% expansion
term_expansion(square(N), [side(N), area(N, A)]) :- A is N * N.
goal_expansion(big(X), X > 5).
:- discontiguous side/1, area/2.
square(2). square(3).
large(N) :- area(N, A), big(A).
%? side(N)
%? large(N)

%% directives
:- dynamic table_of/2.
:- initialization(fill).
fill :- forall(between(1, 3, N), ( M is N * N, assertz(table_of(N, M)) )), asserta(table_of(0, 0)).
:- if(current_op(_, _, mod)).
dialect(usual).
:- elif(true).
dialect(odd).
:- else.
dialect(odder).
:- endif.
%? table_of(N, M)
%? dialect(D)

%% single sided unification
size([], N) => N = 0.
size([_|T], N) => size(T, M), N is M + 1.
sign(X, S), X < 0 => S = negative.
sign(_, S) => S = other.
%? size([a, b], N), sign(-1, S), sign(1, T)
%? catch(size(_, _), error(existence_error(Kind, _), _), true)

%% tabled paths
:- table path/2, fib/2.
edge(a, b). edge(b, c). edge(c, a). edge(c, d).
path(X, Y) :- path(X, Z), edge(Z, Y).
path(X, Y) :- edge(X, Y).
fib(N, F) :- ( N < 2 -> F = N ; A is N - 1, B is N - 2, fib(A, X), fib(B, Y), F is X + Y ).
%? setof(Y, path(X, Y), L)
%? fib(300, F)

%% shortest paths
:- table cost(_, _, min), route(_, _, lattice(shorter/3)).
road(a, b, 4). road(a, c, 1). road(c, b, 2). road(b, a, 1).
cost(X, Y, C) :- road(X, Y, C).
cost(X, Y, C) :- cost(X, Z, A), road(Z, Y, B), C is A + B.
shorter(A, B, S) :- length(A, M), length(B, N), ( M =< N -> S = A ; S = B ).
route(X, Y, [X, Y]) :- road(X, Y, _).
route(X, Y, [X|P]) :- road(X, Z, _), route(Z, Y, P).
%? cost(a, b, C), route(c, a, P)

%% tabled negation
:- table win/1.
move(a, b). move(b, c). move(c, d).
win(X) :- move(X, Y), tnot(win(Y)).
%? member(X, [a, b, c, d]), win(X)

%% incremental tabling
:- dynamic link/2 as incremental.
:- table reach/2 as incremental.
link(1, 2).
reach(X, Y) :- link(X, Y).
reach(X, Y) :- reach(X, Z), link(Z, Y).
%? setof(Y, reach(1, Y), A), assertz(link(2, 3)), setof(Y, reach(1, Y), B)

%% finite domains
:- use_module(library(clpfd)).
puzzle([S,E,N,D] + [M,O,R,E] = [M,O,N,E,Y]) :-
    Vs = [S,E,N,D,M,O,R,Y], Vs ins 0..9, all_different(Vs), S #\= 0, M #\= 0,
    1000*S + 100*E + 10*N + D + 1000*M + 100*O + 10*R + E #= 10000*M + 1000*O + 100*N + 10*E + Y,
    label(Vs).
factorial(0, 1).
factorial(N, F) :- N #> 0, M #= N - 1, F #= N * G, factorial(M, G).
same(X, Y) :- X #= Y.
%? puzzle(P)
%? factorial(N, 120)
%? factorial(20, F)
%? X in 1..9, X #> 6, fd_dom(X, D), labeling([down], [X])
%? same(1 + 2, X) ; same(1.0, 1)
%? same(X, Y), X = 1 ; same(2, X) ; same(X, a)
%? transpose([[1,2],[3,4]], T)

%% booleans and rationals
:- use_module(library(clpb)).
:- use_module(library(clpq)).
%? sat(X + Y), sat(~X), taut(Y, T)
%? { X + Y = 10, X - Y = 3 }

%% coroutines
%? dif(X, Y), member(X, [a, b]), member(Y, [a, b])
%? freeze(X, (write(got(X)), nl)), member(X, [1, 2])
%? when(ground(X + Y), Z is X + Y), X = 1, Y = 2
%? call_nth(member(X, [a, b, c]), 2)
%? findnsols(2, X, member(X, [a, b, c]), L)
%? call_with_depth_limit(true, 10, D)

%% attributed variables
domain(X, D) :- put_attr(Y, user, D), X = Y.
attr_unify_hook(D, V) :- ( get_attr(V, user, E) -> intersection(D, E, F), put_attr(V, user, F) ; memberchk(V, D) ).
%? domain(X, [a, b]), domain(X, [b, c]), member(X, [a, b, c])

%% a module with the usual preamble, and its tests
:- module(shop, [total/2]).
:- use_module(library(clp/clpfd)).
:- use_module(library(lists), [append/3 as joined]).
:- autoload(library(apply), [foldl/4]).
:- set_prolog_flag(generate_debug_info, false).
:- thread_local seen/1.
:- initialization(assertz(seen(early)), now).
:- multifile prolog:message//1.
prolog:message(sold_out) --> ['Sold out'].
total(Prices, Total) :- joined(Prices, [1], All), sum(All, #=, Total), seen(early).
:- begin_tests(shop).
test(empty) :- total([], 1).
:- end_tests(shop).
%? total([2, 3], T)

%% predicates that wrap their namesakes in a library
:- use_module(library(lists), []).
last(List, Last) :- List \== [], lists:last(List, Found), Last = found(Found).
ignore(Goal) :- write(trying), system:ignore(Goal).
%? last([1, 2], X)
%? ignore(fail)
%? maplist(lists:last, [[1, 2]], X)

%% an expansion that adds clauses at the end of the file
:- dynamic colour_seen/1.
term_expansion(colour(C), []) :- assertz(colour_seen(C)).
term_expansion(end_of_file, [colours(Cs), end_of_file]) :- findall(C, retract(colour_seen(C)), Cs), Cs \== [].
colour(red).
colour(green).
%? colours(Cs)

%% less common built-ins
:- use_module(library(dcg/high_order)).
%? phrase(foreach(member(X, [1, 2]), [X], [and]), L)
%? call_dcg(([a], [b]), L, [])
%? term_string(T, "f(X, Y, X)", [variable_names(Names)])
%? term_string('a b', S, [])
%? findnsols(2, X, member(X, [a, b, c]), L, T)
%? ansi_format([bold], "~w", [plain])
%? gensym(a, _), reset_gensym(a), gensym(a, X)
%? comma_list((a, b), L)
