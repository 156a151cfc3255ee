:- module(thence_toplevel, [answer_text/3]).
:- set_module(base(system)).
:- use_module(library(lists), [append/3, member/2]).

/** <module> Answers as swipl's top level writes them
*/

%!  answer_text(+Bindings, +Goals, -Text) is det.
%
%   Text has a line for each binding and residual goal, or is `true`. It has no full stop.

answer_text(Bindings, Goals, Text) :-
    findall(Lines, answer_lines(Bindings, Goals, Lines), [Lines]),
    (   Lines == []
    ->  Text = "true"
    ;   separated(Lines, Parts),
        atomics_to_string(Parts, Text)
    ).

separated([Line], [Line]) :- !.
separated([Line|Lines], [Line, ",\n"|Parts]) :-
    separated(Lines, Parts).

answer_lines(Bindings, Goals, Lines) :-
    equations(Bindings, Equations, Named),
    term_variables(Equations-Goals, Variables),
    term_singletons(Equations-Goals, Singletons),
    other_names(Variables, Named, Singletons, 0, Others),
    append(Named, Others, Names),
    Options = [quoted(true), numbervars(true), spacing(next_argument), variable_names(Names)],
    findall(Line,
            (   member(Name-Value, Equations),
                format(string(Line), "~w = ~W", [Name, Value, [priority(699)|Options]])
            ;   member(Goal, Goals),
                format(string(Line), "~W", [Goal, [priority(999)|Options]])
            ),
            Lines).

% Variables of one value form a chain, `X = Y, Y = 1`, and the last of them names an unbound value.
equations([], [], []).
equations([Name=Value|Bindings], Equations, Named) :-
    (   member(Next=Same, Bindings),
        Same == Value
    ->  Equations = [Name-Alias|Rest],
        Named = [Next=Alias|More]
    ;   var(Value)
    ->  Equations = Rest,
        Named = [Name=Value|More]
    ;   Equations = [Name-Value|Rest],
        Named = More
    ),
    equations(Bindings, Rest, More).

other_names([], _, _, _, []).
other_names([Variable|Variables], Named, Singletons, Number, Names) :-
    (   member(_=Known, Named), Known == Variable
    ->  Names = Rest, Next = Number
    ;   member(Single, Singletons), Single == Variable
    ->  Names = ['_'=Variable|Rest], Next = Number
    ;   format(atom(Name), "_~W", ['$VAR'(Number), [numbervars(true)]]),
        Names = [Name=Variable|Rest], Next is Number + 1
    ),
    other_names(Variables, Named, Singletons, Next, Rest).
