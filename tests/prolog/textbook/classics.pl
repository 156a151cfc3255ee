% Each "%%" line starts a program of its own, and each "%?" line is a goal to ask it.

%% family
parent(tom, bob). parent(tom, liz). parent(bob, ann). parent(bob, pat). parent(pat, jim).
ancestor(X, Y) :- parent(X, Y).
ancestor(X, Z) :- parent(X, Y), ancestor(Y, Z).
sibling(X, Y) :- parent(P, X), parent(P, Y), X \== Y.
%? ancestor(X, Y)
%? sibling(X, Y)
%? parent(X, _), \+ parent(_, X)

%% own list library
append([], L, L).
append([H|T], L, [H|R]) :- append(T, L, R).
member(X, [X|_]).
member(X, [_|T]) :- member(X, T).
reverse([], []).
reverse([H|T], R) :- reverse(T, S), append(S, [H], R).
last(X, L) :- append(_, [X], L).
%? append(X, Y, [1,2,3])
%? reverse([a,b,c], R), last(X, R)
%? member(a, L)

%% quicksort with its own partition
qsort([], []).
qsort([P|Xs], S) :- partition(Xs, P, L, G), qsort(L, A), qsort(G, B), append(A, [P|B], S).
partition([], _, [], []).
partition([X|Xs], P, [X|L], G) :- X =< P, !, partition(Xs, P, L, G).
partition([X|Xs], P, L, [X|G]) :- partition(Xs, P, L, G).
%? qsort([3,1,4,1,5,9,2,6], S)

%% built-ins of its own
early(X) :- between(1, X, 3), writeln(X).
between(A, B, C) :- member(B, [A, C]).
writeln(X) :- write(line(X)), nl.
rule(1, wet, rain). rule(2, cold, snow).
seen(moon).
not(P) :- P, !, fail.
not(_).
%? rule(N, A, B), not(A = wet)
%? seen(X)
%? between(a, X, b), writeln(X)

%% cuts
max(X, Y, X) :- X >= Y, !.
max(_, Y, Y).
t(1). t(2). t(3).
a(X) :- t(X), ( X > 1, ! ; fail ).
b(X) :- t(X), call(!).
c(X) :- G = (t(X), !), G.
d(X) :- ( t(X) *-> true ; X = none ).
e(X) :- t(X), \+ ( t(Y), !, Y > X ).
%? max(3, 2, M) ; max(1, 2, M)
%? a(X)
%? b(X)
%? c(X) ; X = after
%? d(X), e(X)

%% arithmetic
:- dynamic circle/2.
fact(0, 1) :- !.
fact(N, F) :- M is N - 1, fact(M, G), F is N * G.
gcd(A, 0, A) :- !.
gcd(A, B, G) :- C is A mod B, gcd(B, C, G).
broken(X) :- X is foo + 1.
unbound(X) :- X is _ + 1.
value(E, V) :- V is E.
circle(R, A) :- A is pi * R ** 2.
fresh(N, M) :- ( integer(N), ( var(K) -> true ; integer(K) ) -> K is N - 1 ; K = none ), M = K.
%? fresh(3, M), fresh(a, N), clause(circle(_, _), Body)
%? fact(30, F), gcd(F, 1001, G)
%? broken(X)
%? unbound(X)
%? member(E, [7 / 2, 6 / 2, -7 // 2, -7 mod 2, 2 ** -1, 1r3 + 1r6, max(1, 1.0), 1 / 0]), value(E, V)
%? circle(2, A)

%% hanoi
hanoi(0, _, _, _) :- !.
hanoi(N, A, B, C) :- M is N - 1, hanoi(M, A, C, B), format("~w to ~w~n", [A, B]), hanoi(M, C, B, A).
%? hanoi(3, left, right, middle)

%% queens
queens(N, Qs) :- numlist(1, N, Ns), permutation(Ns, Qs), safe(Qs).
safe([]).
safe([Q|Qs]) :- \+ ( nth1(D, Qs, R), abs(Q - R) =:= D ), safe(Qs).
%? queens(6, Qs)

%% houses
left(A, B, L) :- append(_, [A,B|_], L).
next(A, B, L) :- left(A, B, L) ; left(B, A, L).
street(S) :- length(S, 3), member(h(red, english, _), S), member(h(_, spanish, dog), S),
    left(h(_, _, snail), h(_, japanese, _), S), next(h(_, _, snail), h(blue, _, _), S).
%? street(S)

%% river crossing
other(l, r). other(r, l).
move(s(F, F, G, C), s(T, T, G, C)) :- other(F, T).
move(s(F, W, F, C), s(T, W, T, C)) :- other(F, T).
move(s(F, W, G, F), s(T, W, G, T)) :- other(F, T).
move(s(F, W, G, C), s(T, W, G, C)) :- other(F, T).
ok(s(F, W, G, C)) :- ( F = G -> true ; W \= G, C \= G ).
plan(s(r, r, r, r), Seen, Seen).
plan(S, Seen, P) :- move(S, T), ok(T), \+ memberchk(T, Seen), plan(T, [T|Seen], P).
%? plan(s(l,l,l,l), [s(l,l,l,l)], P)

%% derivatives
d(x, 1) :- !.
d(N, 0) :- atomic(N).
d(U + V, A + B) :- d(U, A), d(V, B).
d(U * V, A * V + U * B) :- d(U, A), d(V, B).
d(U ^ N, N * U ^ M * A) :- M is N - 1, d(U, A).
%? d(x^3 + 2 * x + -1, D)

%% peano
nat(0).
nat(s(X)) :- nat(X).
plus(0, Y, Y).
plus(s(X), Y, s(Z)) :- plus(X, Y, Z).
%? plus(X, Y, s(s(s(0))))
%? nat(X)

%% all solutions
class(ann, a, 7). class(bob, b, 5). class(cy, a, 9). class(di, b, 5).
with(G, L) :- setof(N, G^class(N, _, _), L).
quantified(L) :- G = C^M^class(N, C, M), bagof(N, G, L).
%? bagof(N, class(N, C, M), L)
%? setof(M-N, C^class(N, C, M), L)
%? quantified(L)
%? with(x, L)
%? findall(N, class(N, z, _), L), \+ bagof(N, class(N, z, _), _)
%? aggregate_all(max(M, N), class(N, _, M), Best), aggregate_all(bag(M), class(_, _, M), Ms)
%? aggregate(sum(M), N^class(N, C, M), Sum)
%? forall(class(_, _, M), M > 4), findall(N, class(N, a, _), L, [end])
%? order_by([desc(M)], class(N, _, M))
%? distinct(M, class(_, _, M))

%% higher order
double(X, Y) :- Y is 2 * X.
compose(F, G, X, Z) :- call(F, X, Y), call(G, Y, Z).
by_length(O, A, B) :- length(A, M), length(B, N), compare(O, M-A, N-B).
%? maplist(compose(double, succ), [1,2,3], L)
%? foldl([X,A,B]>>(B is A + X), [1,2,3], 0, S)
%? N = 2, include({N}/[X]>>(X > N), [1,2,3,4], L), partition(<(N), L, I, E)
%? predsort(by_length, [[a,b],[c],[]], L)
%? G =.. [double, 4, Y], G
%? maplist(findall(X), [member(X, [1,2]), fail], Ls)
%? call(call, call, lists:append([a]), [b], L)

%% exceptions
safe_div(X, Y, Z) :- catch(Z is X / Y, error(evaluation_error(E), _), Z = E).
deep(0) :- throw(bottom).
deep(N) :- M is N - 1, deep(M).
%? safe_div(1, 0, Z)
%? catch(deep(5), B, true)
%? catch(catch(throw(a), b, write(inner)), a, write(outer))
%? catch(must_be(positive_integer, 0), error(E, _), true)
%? catch(missing(1), error(existence_error(Kind, What), _), true)
%? setup_call_cleanup(write(in), member(X, [1,2]), write(out))
%? atom_length(X, Y)
%? call(1)

%% database
:- dynamic counter/1, memo/2, item/1.
counter(0).
next(N) :- retract(counter(M)), N is M + 1, assertz(counter(N)).
fib(N, N) :- N < 2, !.
fib(N, F) :- memo(N, F), !.
fib(N, F) :- A is N - 1, B is N - 2, fib(A, X), fib(B, Y), F is X + Y, asserta(memo(N, F)).
item(1). item(2).
%? next(A), next(B), counter(C)
%? fib(80, F)
%? item(X), Y is X + 10, assertz(item(Y))
%? retract(item(X)), retractall(item(_))
%? assertz((twice(X, Y) :- Y is 2 * X)), twice(4, Z), retract((twice(_, _) :- Body))
%? assertz(item(9), Ref), erase(Ref), findall(X, item(X), L), Ref = _, fail
%? current_predicate(memo/N), predicate_property(item(_), number_of_clauses(C))

%% globals
:- nb_setval(total, 100).
add(N) :- nb_getval(total, A), B is A + N, nb_setval(total, B).
%? forall(member(N, [1,2,3]), add(N)), nb_getval(total, T)
%? b_setval(v, 1), ( b_setval(v, 2), fail ; b_getval(v, V) )
%? flag(n, A, A + 1), flag(n, B, B + 1), gensym(node, G), gensym(node, H)
%? recordz(k, 1), recorda(k, 0), recorded(k, V)
%? T = c(0), forall(between(1, 5, _), (arg(1, T, A), B is A + 1, nb_setarg(1, T, B)))

%% sieve
sieve([], []).
sieve([P|Xs], [P|Ps]) :- exclude(divides(P), Xs, Ys), sieve(Ys, Ps).
divides(P, X) :- X mod P =:= 0.
%? numlist(2, 50, L), sieve(L, Ps), sum_list(Ps, S), max_list(Ps, M)

%% data structures
count(Word, A0, A) :- ( get_assoc(Word, A0, N) -> M is N + 1 ; M = 1 ), put_assoc(Word, A0, M, A).
%? empty_assoc(E), foldl(count, [a,b,a,c,a], E, A), assoc_to_list(A, L)
%? list_to_ord_set([c,a,b], S), ord_union(S, [d], U), ord_subtract(U, [a], V)
%? list_to_heap([3-c,1-a,2-b], H), get_from_heap(H, P, K, _)
%? vertices_edges_to_ugraph([], [a-b,b-c], G), top_sort(G, L), transitive_closure(G, C)
%? pairs_keys_values(Ps, [b,a], [1,2]), keysort(Ps, S), sort(2, @>=, Ps, T), sumlist([1,2], N)
%? list_to_rbtree([a-1], T), rb_insert(T, b, 2, U), rb_keys(U, Ks), T = _, U = _, print(Ks), fail

%% text
%? atom_concat(X, Y, abc)
%? sub_atom(banana, B, _, _, ana)
%? split_string("a, b,c", ",", " ", L), atomic_list_concat(L, -, A), upcase_atom(A, U)
%? atom_string(A, "é😀"), atom_codes(A, Cs), string_length(A, N)
%? term_to_atom(T, 'f(X, Y, X)'), number_codes(N, `12`)
%? format("~a~t~20|~2f~n~s ~q ~D~n", [left, 3.14159, `codes`, 'A b', 1234567])
%? format(atom(A), "~w@~w ~@ ~W", [a, b, write(c), 'D', [quoted(true)]])
%? with_output_to(string(S), (write(a), tab(2), print('B'))), writeln(user_output, S)
%? write_canonical([a, 'B'|"c"]), write_term(f(1+2, '$VAR'(1)), [ignore_ops(true), numbervars(true)])
%? writeq(not(a)), writeq(::(a, b)), writeq(- 1), writeq(1 - -1)
%? normalize_space(atom(A), ' a  b '), writef('%w!\n', [A])
%? catch(format(atom(_), 'a~d', [x]), error(_, _), write(caught))
%? portray_clause(foo(X, Y, X, "s", 'A'))
