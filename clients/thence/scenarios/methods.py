"""The kinds of step. Each is a method of the client, so a new kind of query needs nothing here."""

import inspect
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Unpack, get_args, get_origin, get_type_hints

from thence.knowledge_base import KnowledgeBase, Network

# These write local files, never end, or take what YAML cannot say.
_NOT_STEPS = (
    "export",
    "save",
    "watch",
    "limit_assumptions",
    "write",
    "load_table",
    "define_network",
    "define_joint",
)
_NOT_KEYS = ("self", "progress", "return")


@dataclass(frozen=True)
class Method:
    name: str
    function: Any
    is_on_network: bool

    @cached_property
    def parameters(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self.function).parameters.values())[1:]

    @cached_property
    def types(self) -> dict[str, Any]:
        """The type of each argument, in order."""
        types: dict[str, Any] = {}
        for name, hint in get_type_hints(self.function).items():
            types |= get_type_hints(get_args(hint)[0]) if get_origin(hint) is Unpack else {name: hint}
        return {name: hint for name, hint in types.items() if name not in _NOT_KEYS}

    @cached_property
    def required(self) -> list[str]:
        return [
            parameter.name
            for parameter in self.parameters
            if parameter.default is parameter.empty and parameter.kind is not parameter.VAR_KEYWORD
        ]

    @cached_property
    def repeated(self) -> str | None:
        """The name of the parameter that takes any number of values."""
        return next((each.name for each in self.parameters if each.kind is each.VAR_POSITIONAL), None)

    def call(self, handle: KnowledgeBase | Network, arguments: dict[str, Any]) -> Any:
        named = {name: value for name, value in arguments.items() if name != self.repeated}
        named |= named.pop("options", {})  # the keywords whose types the method does not declare
        return getattr(handle, self.name)(*arguments.get(self.repeated or "", ()), **named)


@cache
def methods() -> dict[str, Method]:
    return {
        name: Method(name, inspect.unwrap(function), handle is Network)
        for handle in (KnowledgeBase, Network)
        for name, function in inspect.getmembers(handle, lambda member: hasattr(member, "__wrapped__"))
        if name not in _NOT_STEPS and not name.endswith(("batch", "_pages", "each_case"))
    }
