:- module(thence_queue,
          [ new_queue/0,
            enqueue/1,                  % +Event
            drain/1,                    % -Events
            drain_output/1              % -Text
          ]).
:- set_module(base(system)).
:- use_module(library(lists), [member/2]).

/** <module> Answers and output that wait to be sent

The queue is a list that grows by destructive assignment, and so survives backtracking. findnsols/4
would be no quicker, and a tick could not send what it had found so far.
*/

:- nb_setval('$thence_queue', none).

%!  new_queue is det.
%
%   Until backtracking, events go to a new queue. Without one they are dropped.

new_queue :-
    duplicate_term([start], Start),
    b_setval('$thence_queue', queue(Start, Start)).

enqueue(Event) :-
    b_getval('$thence_queue', Queue),
    (   Queue = queue(_, Last)
    ->  nb_setarg(2, Last, [Event]),
        arg(2, Last, Added),
        nb_linkarg(2, Queue, Added)
    ;   true
    ).

drain(Events) :-
    b_getval('$thence_queue', Queue),
    arg(1, Queue, [_|Events]),
    nb_setarg(1, Queue, [start]),
    arg(1, Queue, Start),
    nb_linkarg(2, Queue, Start).

drain_output(Text) :-
    drain(Events),
    findall(Part, member(output(Part), Events), Parts),
    atomics_to_string(Parts, Text).
