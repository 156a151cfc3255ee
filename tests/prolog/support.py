"""Shorthand for the tests that use a Program directly."""

import pytest

import thence
from thence import Source
from thence_kb.edits import Change, PutSource
from thence_kb.rules.program import Program


def put(name, text):
    return PutSource(Source.from_text(name, text))


def program_of(text, name="rules.pl"):
    program = Program()
    program.write([put(name, text)])
    return program


def restarted(program):
    """What a new worker makes of the store."""
    fresh = Program()
    fresh.apply(Change(put=tuple(program.stored.values())))
    return fresh


def imported(program):
    fresh = Program()
    fresh.write([PutSource(source) for source in program.export()])
    return fresh


def values(program, goal, **options):
    """The values of X."""
    return [answer["X"] for answer in program.answers(goal, **options)]


def failure(reason, action, *arguments, **options):
    with pytest.raises(thence.Error) as raised:
        action(*arguments, **options)
    assert raised.value.reason == reason, raised.value
    return raised.value
