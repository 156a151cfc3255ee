"""Readers for the notations that sentences come in."""

from thence_kb.logic.formulas import Sentence
from thence_kb.logic.reading.tptp import read_tptp
from thence_kb.logic.terms import room_to_recurse
from thence_kb.sources import Source


def read_sentences(source: Source) -> list[Sentence]:
    with room_to_recurse():
        return read_tptp(source)
