"""The one way that kernels are compiled: by numba, cached on disk, and off the request's clock."""

import functools
import hashlib
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from thence_kb import budget
from thence_kb.cache import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function over arrays and scalars on its first call."""
    return kernel_with()(function)


def kernel_with(**options: Any) -> Callable[[Function], Function]:
    """`kernel`, with further options for `numba.njit`."""

    def compile_(function: Function) -> Function:
        users_folder = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = _folder_for(Path(function.__code__.co_filename).parent)
        try:
            settings = {"cache": True, "nogil": True, "error_model": "numpy", **options}
            return cast(Function, numba.njit(**settings)(function))
        finally:
            numba.config.CACHE_DIR = users_folder

    return compile_


@functools.cache
def _folder_for(package: Path) -> str:
    # numba notices a change only in a kernel's own file, not in the kernels that it calls.
    texts = (path.read_bytes() for path in sorted(package.glob("*.py")))
    digest = hashlib.sha256(b"".join(text for text in texts if b"thence_kb.compiled" in text))
    return str(cache_folder() / "kernels" / f"{package.name}-{digest.hexdigest()[:16]}")


class _StopTheClock(event.Listener):  # type: ignore[misc]
    """Pauses the budget while numba holds its compiler lock, to compile or to read its cache."""

    def __init__(self) -> None:
        self._depth = 0
        self._pause = ExitStack()

    def on_start(self, _: object) -> None:
        self._depth += 1
        if self._depth == 1:
            self._pause.enter_context(budget.paused())

    def on_end(self, _: object) -> None:
        self._depth -= 1
        if self._depth == 0:
            self._pause.close()


event.register("numba:compiler_lock", _StopTheClock())
