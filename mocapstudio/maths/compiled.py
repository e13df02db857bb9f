"""The decorator for hot loops.

Numba notices a change only in a kernel's own file, so a kernel calls no compiled function from another file.
Kernels check no bounds: their Python wrappers check shapes.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from mocapstudio.problems import notice

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy"}


def compiled(function: Function) -> Function:
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # neither the install nor the user's cache folder can be written
        return cast(Function, numba.njit(**_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """A small helper that is pasted into the kernels that call it."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the pause on a first run, once."""

    told = False

    def on_start(self, started: Any) -> None:
        module = started.data["dispatcher"].py_func.__module__ or ""
        if not self.told and module.startswith("mocapstudio."):
            self.told = True
            notice("compiling fast code for this machine; later runs reuse it")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
