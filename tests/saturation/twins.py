"""Random clauses, and slow textbook versions of what the engine does quickly."""

from collections import Counter
from itertools import combinations, permutations, product

from pysat.formula import IDPool
from pysat.solvers import Solver

from thence_kb.logic.clauses import clause_variables, instantiate
from thence_kb.logic.terms import subterms
from thence_kb.logic.unification import match

CONSTANTS = [("a",), ("b",), ("c",)]
FUNCTIONS = [("f", 1), ("g", 2), ("h", 1)]
PREDICATES = [("p", 1), ("q", 2), ("r", 1), ("s", 0)]


def random_term(rng, depth, variables=3, constants=CONSTANTS):
    if depth and rng.random() < 0.65:
        name, arity = rng.choice(FUNCTIONS)
        return (name, *[random_term(rng, depth - 1, variables, constants) for _ in range(arity)])
    return rng.randrange(variables) if variables and rng.random() < 0.5 else rng.choice(constants)


def random_clause(rng, size, depth, variables=3, equality=True):
    predicates = PREDICATES + [("=", 2)] * 2 * equality
    return tuple(
        (rng.random() < 0.5, (name, *[random_term(rng, depth, variables) for _ in range(arity)]))
        for name, arity in rng.choices(predicates, k=size)
    )


def knuth_bendix_greater(s, t, weight, precedence):
    def variables(term):
        return Counter(part for part in subterms(term) if isinstance(part, int))

    def total(term):
        return sum(1 if isinstance(part, int) else weight[part[0]] for part in subterms(term))

    if s == t or isinstance(s, int) or variables(t) - variables(s):
        return False
    if isinstance(t, int):
        return True
    if total(s) != total(t):
        return total(s) > total(t)
    if s[0] != t[0]:
        return precedence[s[0]] > precedence[t[0]]
    left, right = next(pair for pair in zip(s[1:], t[1:], strict=True) if pair[0] != pair[1])
    return knuth_bendix_greater(left, right, weight, precedence)


def path_greater(s, t, precedence):
    if isinstance(s, int) or s == t:
        return False
    if any(part == t or path_greater(part, t, precedence) for part in s[1:]):
        return True
    if isinstance(t, int) or not all(path_greater(s, part, precedence) for part in t[1:]):
        return False
    if s[0] != t[0]:
        return precedence[s[0]] > precedence[t[0]]
    left, right = next(pair for pair in zip(s[1:], t[1:], strict=True) if pair[0] != pair[1])
    return path_greater(left, right, precedence)


def subsumes(general, special):
    def ways(literal):
        sign, atom = literal
        return [((sign,), atom), ((sign,), ("=", atom[2], atom[1]))] if atom[0] == "=" else [((sign,), atom)]

    pattern = ("", *[("", (sign,), atom) for sign, atom in general])
    return any(
        match(pattern, ("", *[("", *literal) for literal in turned])) is not None
        for chosen in permutations(special, len(general))
        for turned in product(*map(ways, chosen))
    )


def is_satisfiable(clauses):
    """Decides ground or function-free clauses, by SAT over all instances and the axioms of equality."""
    ground = [
        instantiate(clause, dict(zip(variables, values, strict=True)))
        for clause in clauses
        for variables in [clause_variables(clause)]
        for values in product(CONSTANTS, repeat=len(variables))
    ]
    atoms = {atom for clause in ground for _, atom in clause}
    terms = {term for atom in atoms for argument in atom[1:] for term in subterms(argument)}
    ground += [[(True, ("=", s, s))] for s in terms]
    ground += [
        [(False, ("=", s, t)), (False, ("=", s, u)), (True, ("=", t, u))]
        for s, t, u in product(terms, repeat=3)
    ]
    for s, t in [*combinations(terms, 2), *permutations([atom for atom in atoms if atom[0] != "="], 2)]:
        if s[0] == t[0]:
            unequal = [(False, ("=", *pair)) for pair in zip(s[1:], t[1:], strict=True)]
            ground.append(unequal + ([(True, ("=", s, t))] if s in terms else [(False, s), (True, t)]))
    numbers = IDPool()
    encoded = [[numbers.id(atom) * (1 if sign else -1) for sign, atom in clause] for clause in ground]
    with Solver(bootstrap_with=encoded) as solver:
        return solver.solve()
