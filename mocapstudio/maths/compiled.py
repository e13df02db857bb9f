"""The decorators for hot loops.

The cache notices a change in a kernel's own file, and in those from which it imports compiled functions by
name, and theirs in turn. Kernels check no bounds: their Python wrappers check shapes.
"""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from mocapstudio.maths.kernel_cache import KernelCache
from mocapstudio.problems import notice

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_INNER = _OPTIONS | {"_nrt": False}
_INLINED = _INNER | {"forceinline": True}
_source_files: dict[int, set[str]] = {}  # by the id of each compiled function


def _imported_files(function: Function) -> set[str]:
    return {file for value in function.__globals__.values() for file in _source_files.get(id(value), ())}


def _registered(made: object, function: Function) -> Function:
    _source_files[id(made)] = {function.__code__.co_filename, *_imported_files(function)}
    return cast(Function, made)


def compiled(function: Function) -> Function:
    try:
        kernel = numba.njit(nogil=True, cache=True, **_OPTIONS)(function)
    except (RuntimeError, OSError):  # neither the install nor the user's cache folder can be written
        kernel = numba.njit(nogil=True, **_OPTIONS)(function)
        _CompileNotice.outlook = "no folder can keep it for later runs (NUMBA_CACHE_DIR names one)"
    with contextlib.suppress(AttributeError, OSError):  # Numba's own cache then stays
        kernel._cache = KernelCache(function, _imported_files(function), _INLINED, kernel._cache)
    return _registered(kernel, function)


def inlined(function: Function) -> Function:
    """A small helper that is pasted into the kernels that call it. It cannot allocate."""
    return _registered(numba.extending.register_jitable(**_INLINED)(function), function)


def inner(function: Function) -> Function:
    """A function that only kernels call. It cannot allocate, and is cached as part of its callers.

    With no entry from Python it compiles sooner, and with no reference counts it is cheap to call.
    """
    return _registered(numba.extending.register_jitable(**_INNER)(function), function)


def intrinsic(function: Callable[..., Any]) -> Any:
    """Instructions that Python has no words for. `function` gives their signature and what writes them."""
    return _registered(numba.extending.intrinsic(prefer_literal=True)(function), function)


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the pause on a first run, once."""

    told = False
    outlook = "later runs reuse it"

    def on_start(self, started: Any) -> None:
        module = started.data["dispatcher"].py_func.__module__ or ""
        if not self.told and module.startswith("mocapstudio."):
            self.told = True
            notice(f"compiling fast code for this machine; {self.outlook}")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
