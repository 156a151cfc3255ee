parent(tom, bob).
parent(tom, liz).
parent(bob, pat).
parent(pat, jim).

age(tom, 78).
age(bob, 52).
age(liz, 49).
age(pat, 27).
age(jim, 3).

% Tabling lets a rule call itself first, and gives each answer once.
:- table ancestor/2.

ancestor(X, Y) :- parent(X, Y).
ancestor(X, Z) :- ancestor(X, Y), parent(Y, Z).

adult(X) :- age(X, Age), Age >= 18.

:- dynamic abroad/1.

% An adult ancestor who is not abroad may collect a child from school.
may_collect(Person, Child) :-
    ancestor(Person, Child),
    adult(Person),
    \+ abroad(Person).
