"""The decorator for functions that only a kernel in the same file calls."""

from typing import cast

import numba

from mocapstudio.maths.compiled import Function


def inner(function: Function) -> Function:
    """With no entry from Python it compiles sooner, and with no reference counts it is cheap to call.

    It cannot allocate. It is cached as part of its callers.
    """
    options = {"no_cfunc_wrapper": True, "_nrt": False}
    return cast(Function, numba.extending.register_jitable(error_model="numpy", **options)(function))
