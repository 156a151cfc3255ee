:- module(thence_bridge,
          [ python/3,                   % +Function, +Arguments, -Result
            request_variables/1         % -Names
          ]).
:- set_module(base(system)).
:- use_module(errors, [ball_failure/2]).
:- use_module(wire, [term_wire/2, wire_term/3]).

/** <module> Calls from Python and to it

bridge.py is the other half, and defines python_text/2.
*/

%!  serve(+Request, -Reply) is det.
%
%   Request is `[Module, Name|Arguments]`. Reply is `[Result]` or `[Reason, Message, Details]`.

:- public serve/2, load_module/2.

serve(Request, Reply) :-
    b_setval('$thence_on_tick', idle),
    b_setval('$thence_alarms', []),
    catch(reply(Request, Reply), Ball, failure_reply(Ball, Reply)).

reply(Request, Reply) :-
    wire_term(Request, [Module, Name|Arguments], Names),
    b_setval('$thence_names', Names),
    Goal =.. [Name|Arguments],
    (   call(Module:Goal, Result)
    ->  term_wire([Result], Reply)
    ;   format(string(Message), "~q failed", [Module:Name]),
        throw(thence_error('INTERNAL', Message))
    ).

failure_reply(Ball, Reply) :-
    ball_failure(Ball, failure(Reason, Message, Details)),
    term_wire([Reason, Message, Details], Reply),
    trim_stacks.

load_module(File, true) :-
    load_files(File, [if(not_loaded), imports([]), optimise(true)]).

%!  request_variables(-Names) is det.
%
%   Names is a list of Name=Variable for the variables in the request being served.

request_variables(Names) :-
    b_getval('$thence_names', Names).

%!  python(+Function, +Arguments, -Result) is semidet.
%
%   Call a function registered with the bridge. A fault in the input raises `thence_error/2`. Any other
%   exception ends the request.

python(Function, Arguments, Result) :-
    term_wire([Function|Arguments], Request),
    python_text(Request, Text),
    wire_term(Text, Reply, _),
    (   Reply = [Value]
    ->  Result = Value
    ;   Reply == stop
    ->  throw('$thence_stop'(python))
    ;   throw(Reply)
    ).
