% People smoke from stress, or because a friend who smokes leads them to.

person(ann). person(bob). person(cat). person(dan).

friend(ann, bob). friend(bob, cat). friend(cat, ann). friend(cat, dan).
knows(X, Y) :- friend(X, Y) ; friend(Y, X).

0.3::stress(X) :- person(X).
0.2::influences(X, Y) :- knows(X, Y).

smokes(X) :- stress(X).
smokes(X) :- knows(X, Y), influences(Y, X), smokes(Y).

0.4::asthma(X) :- smokes(X).

evidence(asthma(bob), true).

query(smokes(_)).
