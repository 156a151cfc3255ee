"""Checks that the clauses which a proof starts from follow from the caller's sentences.

Each Skolem function is read as choosing a witness for its quantifier, each definition as its formula, and
the answer predicate as the goal. Any model of the sentences can be extended so. A clause then follows if
taking all its literals to be false makes its sentence false, which one walk decides for many clauses at once.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import reduce
from operator import and_, or_

from thence.errors import Reason, error
from thence_kb.budget import check
from thence_kb.logic.clauses import Clause, Literal, instantiate
from thence_kb.logic.clausify import Conversion, Input
from thence_kb.logic.formulas import Formula, Op
from thence_kb.logic.terms import ANSWER, DEFINITION_PREFIX, SKOLEM_PREFIX, Term, substitute_in, variables_of


def check_leaves(leaves: Iterable[Input]) -> None:
    """Raise unless each clause follows from the sentence that it is said to come from."""
    by_conversion: dict[Conversion, list[Clause]] = defaultdict(list)
    for clause, variables, conversion in leaves:
        _require(len(set(variables)) == len(variables), conversion)
        by_conversion[conversion].append(instantiate(clause, dict(enumerate(variables))))
    taken: set[str] = set()
    for conversion, clauses in by_conversion.items():
        for symbol in (*conversion.skolems.values(), *conversion.names.values()):
            _require(
                symbol.startswith((SKOLEM_PREFIX, DEFINITION_PREFIX)) and symbol not in taken, conversion
            )
            taken.add(symbol)
        _require(_Falsifier(conversion, clauses).all_follow(), conversion)


def _require(condition: bool, conversion: Conversion) -> None:
    if not condition:
        raise error(Reason.INTERNAL, f"a clause does not follow from {conversion.sentence.label}")


class _Falsifier:
    """Sets of clauses are bit masks."""

    def __init__(self, conversion: Conversion, clauses: list[Clause]) -> None:
        self.conversion = conversion
        self.everything = (1 << len(clauses)) - 1
        self.true_by_definition = 0
        self.known: dict[tuple[Formula, bool, tuple[Term, ...]], int] = {}
        self.holding: dict[Literal, int] = defaultdict(int)
        for index, clause in enumerate(clauses):
            for literal in clause:
                self.holding[literal] |= 1 << index

    def all_follow(self) -> bool:
        formula, positive = self.conversion.sentence.formula, self.conversion.positive
        following = self.falsifying(formula, positive, {})
        if not positive and formula.free:
            following &= self.holding[True, (ANSWER, *sorted(formula.free))]
        return following | self.true_by_definition == self.everything

    def falsifying(self, formula: Formula, positive: bool, witnesses: dict[int, Term]) -> int:
        """The clauses whose falsity makes the formula, or its negation, false."""
        if formula.op is Op.ATOM and not self.conversion.names:
            return self.holding[positive, substitute_in(formula.atom, witnesses)]
        context = tuple([witnesses.get(variable, variable) for variable in sorted(formula.free)])
        if (formula, positive, context) not in self.known:
            check()
            mask = self._by_structure(formula, positive, witnesses)
            if name := self.conversion.names.get((formula, context)):
                atom = (name, *variables_of(*context))
                self.true_by_definition |= mask & self.holding[not positive, atom]
                mask |= self.holding[positive, atom]
            self.known[formula, positive, context] = mask
        return self.known[formula, positive, context]

    def _by_structure(self, formula: Formula, positive: bool, witnesses: dict[int, Term]) -> int:
        if formula.op is Op.ATOM:
            return self.holding[positive, substitute_in(formula.atom, witnesses)]
        if formula.op is Op.NOT:
            return self.falsifying(formula.parts[0], not positive, witnesses)
        if formula.op is Op.IFF:
            left, right = formula.parts
            one, other = [
                self.falsifying(left, sign, witnesses) & self.falsifying(right, sign != positive, witnesses)
                for sign in (True, False)
            ]
            return one | other
        if formula.op in (Op.FORALL, Op.EXISTS):
            if (formula.op is Op.EXISTS) == positive:
                context = tuple(
                    [witnesses.get(variable, variable) for variable in formula.witness_variables()]
                )
                if not (symbol := self.conversion.skolems.get((formula, positive, context))):
                    return 0
                witnesses = {**witnesses, formula.variable: (symbol, *variables_of(*context))}
            return self.falsifying(formula.parts[0], positive, witnesses)
        is_conjunction, parts = formula.signed_parts(positive)
        masks = [self.falsifying(part, sign, witnesses) for part, sign in parts]
        return reduce(or_, masks, 0) if is_conjunction else reduce(and_, masks, self.everything)
