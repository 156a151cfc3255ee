:- module(thence_queue,
          [ new_queue/0,
            enqueue/1,                  % +Event
            append_event/1,             % +Event
            enqueue_answer/3,           % +Answer, +Bytes, :OnFull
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
    catch(flush_output(user_output), _, true),      % what an earlier request left is not this one's
    duplicate_term([start], Start),
    b_setval('$thence_queue', queue(Start, Start, 0)).

%!  enqueue(+Event) is det.
%!  append_event(+Event) is det.
%
%   Add Event to the queue: after whatever has been printed so far, or at once.

enqueue(Event) :-
    flush_output(user_output),
    append_event(Event).

append_event(Event) :-
    b_getval('$thence_queue', Queue),
    ( Queue == none -> true ; append_to(Queue, Event) ).

append_to(Queue, Event) :-
    Queue = queue(_, Last, _),
    nb_setarg(2, Last, [Event]),
    Last = [_|Added],
    nb_linkarg(2, Queue, Added).

%!  enqueue_answer(+Answer, +Bytes, :OnFull) is det.
%
%   Add an answer of this size, and call OnFull if a page's worth has been added since the last time.

:- meta_predicate enqueue_answer(+, +, 0).

enqueue_answer(Answer, Bytes, OnFull) :-
    flush_output(user_output),
    b_getval('$thence_queue', Queue),
    append_to(Queue, Answer),
    Queue = queue(_, _, Before),
    Total is Before + Bytes,
    (   Total < 500000
    ->  nb_linkarg(3, Queue, Total)
    ;   nb_linkarg(3, Queue, 0),
        call(OnFull)
    ).

drain(Events) :-
    flush_output(user_output),
    b_getval('$thence_queue', Queue),
    nb_setarg(3, Queue, 0),
    arg(1, Queue, [_|Events]),
    nb_setarg(1, Queue, [start]),
    arg(1, Queue, Start),
    nb_linkarg(2, Queue, Start).

drain_output(Text) :-
    drain(Events),
    findall(Part, member(output(Part), Events), Parts),
    atomics_to_string(Parts, Text).
