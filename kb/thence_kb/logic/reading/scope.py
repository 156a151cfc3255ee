"""Numbers the variables of one sentence, so that each quantifier binds one of its own."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class Scope:
    def __init__(self) -> None:
        self.names: list[str] = []
        self.free: dict[str, int] = {}
        self.bound: dict[str, list[int]] = {}

    def variable(self, name: str) -> int:
        """The innermost variable of this name, or else the free one."""
        if bound := self.bound.get(name):
            return bound[-1]
        if name not in self.free:
            self.free[name] = self.fresh(name)
        return self.free[name]

    def fresh(self, name: str) -> int:
        self.names.append(name)
        return len(self.names) - 1

    @contextmanager
    def binding(self, names: Iterable[str]) -> Iterator[list[int]]:
        variables = [self.fresh(name) for name in names]
        for variable in variables:
            self.bound.setdefault(self.names[variable], []).append(variable)
        yield variables
        for variable in variables:
            self.bound[self.names[variable]].pop()
