"""Random first-order programs, and their meaning by listing every world. Nothing here is the engine's."""

import itertools
import math
import random
from dataclasses import dataclass

DOMAIN = ("a", "b")
ARITIES = {"p": 1, "q": 0, "r": 1, "s": 2, "t": 1, "u": 0}
STRATA = (("p", "q"), ("r", "s"), ("t", "u"))
ATOMS = [(name, *args) for name, arity in ARITIES.items() for args in itertools.product(DOMAIN, repeat=arity)]
DECISION = "?"


def text_of(atom):
    return f"{atom[0]}({','.join(atom[1:])})" if atom[1:] else atom[0]


@dataclass
class Rule:
    heads: list  # of (annotation or None, atom)
    positive: list
    negative: list

    def variables(self):
        atoms = [*(atom for _, atom in self.heads), *self.positive, *self.negative]
        return sorted({argument for atom in atoms for argument in atom[1:] if argument.isupper()})

    def text(self):
        heads = [("" if note is None else f"{note}::") + text_of(atom) for note, atom in self.heads]
        body = [*map(text_of, self.positive), *(f"thing({name})" for name in self.variables())]
        body += [f"\\+ {text_of(atom)}" for atom in self.negative]
        return "; ".join(heads) + (" :- " + ", ".join(body) if body else "") + "."

    def instances(self):
        names = self.variables()
        for values in itertools.product(DOMAIN, repeat=len(names)):
            binding = dict(zip(names, values, strict=True))

            def bound(atom, binding=binding):
                return tuple(binding.get(part, part) for part in atom)

            heads = [(note, bound(atom)) for note, atom in self.heads]
            yield Rule(heads, list(map(bound, self.positive)), list(map(bound, self.negative)))

    def outcomes(self):
        """The atom that each outcome derives, or None, with its probability."""
        if self.heads[0][0] is None:
            return [(self.heads[0][1], 1)]
        if self.heads[0][0] == DECISION:
            return [(atom, 1) for _, atom in self.heads] + [(None, 1)] * (len(self.heads) == 1)
        return [*((atom, p) for p, atom in self.heads), (None, 1 - sum(p for p, _ in self.heads))]


class Program:
    def __init__(self, seed, decisions=0, most_worlds=1500):
        self.random = random.Random(seed)
        self.rules = [self._decision(index) for index in range(decisions)]
        for stratum in [0, 0, *self.random.choices(range(len(STRATA)), k=14)]:
            self.rules.append(self._rule(stratum))
            if math.prod(len(rule.outcomes()) for rule in self.ground_rules()) > most_worlds:
                self.rules.pop()
        self.decisions = decisions

    def text(self):
        declared = ", ".join(f"{name}/{arity}" for name, arity in ARITIES.items())
        lines = [
            f":- dynamic {declared}.",
            f":- discontiguous {declared}.",
            *(f"thing({x})." for x in DOMAIN),
        ]
        return "\n".join([*lines, *(rule.text() for rule in self.rules)])

    def ground_rules(self):
        return [instance for rule in self.rules for instance in rule.instances()]

    def worlds(self):
        """The decisions taken, the probability and the true atoms of each world."""
        rules = self.ground_rules()
        for picks in itertools.product(*(rule.outcomes() for rule in rules)):
            true = set()
            for stratum in STRATA:
                active = [(head, rule) for (head, _), rule in zip(picks, rules, strict=True) if head]
                active = [(head, rule) for head, rule in active if head[0] in stratum]
                while new := {
                    head
                    for head, rule in active
                    if head not in true and true.issuperset(rule.positive) and true.isdisjoint(rule.negative)
                }:
                    true |= new
            yield picks[: self.decisions], math.prod(p for _, p in picks), true

    def _atom(self, names, arguments="XXYab"):
        name = self.random.choice(names)
        return name, *self.random.choices(arguments, k=ARITIES[name])

    def _decision(self, index):
        heads = [("p", DOMAIN[index % 2])] if index < 2 else [("q",), ("r", "a")]
        return Rule([(DECISION, head) for head in heads], [], [])

    def _rule(self, stratum):
        pick = self.random
        notes = pick.choice([[None], [None], [None], [0.3], [0.8], [0.55], [0.25, 0.5], [0.4, 0.6]])
        lower = [name for names in STRATA[:stratum] for name in names]
        count = pick.randint(notes == [None], 2) if self.rules else 0
        positive = [self._atom([*lower, *STRATA[stratum]]) for _ in range(count)]
        negative = [self._atom(lower)] if lower and pick.random() < 0.4 else []
        return Rule([(note, self._atom(STRATA[stratum])) for note in notes], positive, negative)


def agreeing(worlds, evidence):
    return [world for world in worlds if all((atom in world[2]) == holds for atom, holds in evidence.items())]


def mass(worlds, atom=None):
    return sum(p for _, p, true in worlds if atom is None or atom in true)


def expected_utilities(worlds, utilities):
    """Of each strategy under which these worlds are possible."""
    by_strategy = {}
    for world in worlds:
        by_strategy.setdefault(world[0], []).append(world)
    return {
        strategy: sum(mass(own, atom) * value for atom, value in utilities.items()) / mass(own)
        for strategy, own in by_strategy.items()
        if mass(own) > 1e-14
    }
