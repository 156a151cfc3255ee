"""Random sentences, and their meaning by plain enumeration."""

import itertools
import math

from thence.sources import Source
from thence_kb.logic.formulas import Op
from thence_kb.logic.reading.textbook import read_textbook
from thence_kb.logic.theory import Theory


def sentence(text):
    (only,) = read_textbook(text, "test")
    return only


def theory(text, name="test.fol"):
    return Theory.from_sources([Source(name, text.encode())])


def random_text(random, depth, bound=(), functions=False, equality=True):
    """A closed formula over P/1, R/2, Q, the constants A and B, and perhaps F/1."""

    def term():
        name = random.choice([*bound, *bound, "A", "B"])
        return f"F({name})" if functions and random.random() < 0.2 else name

    def part(names=bound):
        return random_text(random, depth - 1, names, functions, equality)

    kind = random.choice("a¬∧∨⇒⇔∀∃∀∃") if depth else "a"
    if kind == "a":
        atoms = [f"P({term()})", f"R({term()}, {term()})"] * 3 + ["Q", random.choice("⊤⊥Q")]
        return random.choice(atoms + [f"{term()} = {term()}"] * equality)
    if kind in "∀∃":
        name = random.choice("xyz")
        return f"({kind}{name}: {part((*bound, name))})"
    return f"¬{part()}" if kind == "¬" else f"({part()} {kind} {part()})"


def value(term, meaning, values):
    """`meaning` maps a symbol and its arguments' values to a value or a truth."""
    if isinstance(term, int):
        return values[term]
    row = [value(argument, meaning, values) for argument in term[1:]]
    return row[0] == row[1] if term[0] == "=" else meaning[(term[0], *row)]


def is_true(formula, size, meaning, values=None):
    if formula.op is Op.ATOM:
        return value(formula.atom, meaning, values)
    if formula.op in (Op.FORALL, Op.EXISTS):
        choices = ({**(values or {}), formula.variable: element} for element in range(size))
        truths = (is_true(formula.parts[0], size, meaning, choice) for choice in choices)
        return all(truths) if formula.op is Op.FORALL else any(truths)
    truths = [is_true(part, size, meaning, values) for part in formula.parts]
    if formula.op in (Op.AND, Op.OR):
        return all(truths) if formula.op is Op.AND else any(truths)
    if formula.op is Op.NOT:
        return not truths[0]
    return truths[0] <= truths[1] if formula.op is Op.IMPLIES else truths[0] == truths[1]


def cells(atoms, size):
    """Every cell of every symbol's table, and the values that it can take."""
    found = {}

    def add(term, values):
        if not isinstance(term, int):
            for row in itertools.product(range(size), repeat=len(term) - 1) if term[0] != "=" else ():
                found[(term[0], *row)] = values
            for argument in term[1:]:
                add(argument, range(size))

    for atom in atoms:
        add(atom, (False, True))
    return found


def meanings(open_cells):
    for choice in itertools.product(*open_cells.values()):
        yield dict(zip(open_cells, choice, strict=True))


def count(open_cells):
    return math.prod(map(len, open_cells.values()))


def has_model(formulas, size):
    open_cells = cells([atom for formula in formulas for atom in formula.atoms()], size)
    return any(
        all(is_true(formula, size, meaning) for formula in formulas) for meaning in meanings(open_cells)
    )
