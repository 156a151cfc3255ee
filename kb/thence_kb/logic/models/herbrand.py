"""The finite structure behind a truth assignment to ground atoms: each term is an element of its own."""

from collections.abc import Iterable

from thence_kb.budget import check
from thence_kb.logic.clauses import Clause
from thence_kb.logic.structures import Structure
from thence_kb.logic.terms import App


def herbrand_structure(clauses: Iterable[Clause], true_atoms: set[App], objects: Iterable[App]) -> Structure:
    structure = Structure(1)
    elements: dict[App, int] = {}

    def row_of(term: App) -> tuple[int, ...]:
        return tuple([element(argument) for argument in term[1:]])

    def element(term: App) -> int:
        if term not in elements:
            row = row_of(term)
            structure.functions.setdefault((term[0], len(row)), {})[row] = elements[term] = len(elements)
        return elements[term]

    for atom in dict.fromkeys(atom for clause in clauses for _, atom in clause):
        check()
        row = row_of(atom)
        rows = structure.predicates.setdefault((atom[0], len(row)), set())
        if atom in true_atoms:
            rows.add(row)
    row_of(("", *objects))
    for tables in (structure.functions, structure.predicates):
        for signature in [signature for signature in tables if signature[0][0] == "$"]:
            del tables[signature]
    structure.size = max(1, len(elements))
    return structure
