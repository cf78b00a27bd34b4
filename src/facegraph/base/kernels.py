"""The one way that loops are compiled. Importing this module imports Numba."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


class _FirstCompileNote(event.Listener):
    """Explains the pause of a first run. Numba sends no such event when it loads a kernel from its cache."""

    given = False

    def on_start(self, event: Any) -> None:
        if not self.given and event.data["dispatcher"].py_func.__module__.startswith("facegraph."):
            self.given = True
            logging.getLogger("facegraph").warning("Compiling for this machine; it takes a few seconds.")

    def on_end(self, event: Any) -> None:
        """Nothing to say."""


event.register("numba:compile", _FirstCompileNote())  # type: ignore[no-untyped-call]


def kernel(function: Function) -> Function:
    """Compile `function` at its first call, without the GIL. Its arithmetic must stay finite."""
    options: dict[str, Any] = {"nogil": True, "fastmath": True, "error_model": "numpy"}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # No cache folder is writable, so each process compiles for itself.
        return cast(Function, numba.njit(**options)(function))
