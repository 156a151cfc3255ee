"""Readers for the notations that sentences come in."""

import re

from thence.sources import Source
from thence_kb.logic.formulas import Sentence
from thence_kb.logic.reading.dimacs import read_dimacs
from thence_kb.logic.reading.textbook import read_textbook
from thence_kb.logic.reading.tptp import read_tptp
from thence_kb.logic.terms import room_to_recurse

# TPTP's own clause files are often named .cnf too.
_TPTP_START = re.compile(r"^[ \t]*(?:cnf|fof)\(", re.MULTILINE)


def read_sentences(source: Source) -> list[Sentence]:
    """The sentences of a .fol, .p, .ax or .cnf source."""
    with room_to_recurse():
        if source.extension == ".fol":
            return read_textbook(source.text(), source.name)
        if source.extension == ".cnf" and not _TPTP_START.search(text := source.text()):
            return read_dimacs(text, source.name)
        return read_tptp(source)
