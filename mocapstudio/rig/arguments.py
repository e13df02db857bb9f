"""Checks on what callers and users hand to a figure."""

import numpy as np
from numpy.typing import ArrayLike

from mocapstudio.maths.arrays import Floats
from mocapstudio.model.skeleton import Vector
from mocapstudio.problems import UsageError, quoted

LARGEST = 1e12  # of any length or angle, so that squares and sums stay finite


def numbers(given: ArrayLike, count: int, what: str) -> Floats:
    try:
        array = np.atleast_1d(np.array(given, dtype=np.float64))
        if array.shape == (count,) and (np.abs(array) <= LARGEST).all():
            return array
    except (TypeError, ValueError, OverflowError):
        pass
    amount = "a number" if count == 1 else f"{count} numbers"
    raise UsageError(f"{what} must be {amount} from {-LARGEST:g} to {LARGEST:g}")


def number(given: float, what: str) -> float:
    return float(numbers(given, 1, what)[0])


def vector(values: ArrayLike) -> Vector:
    x, y, z = (np.asarray(values, dtype=np.float64) + 0.0).tolist()
    return x, y, z


def unit(given: ArrayLike, count: int, what: str) -> Floats:
    array = numbers(given, count, what)
    if (length := np.linalg.norm(array)) < 1e-100:
        raise UsageError(f"{what} cannot be all zeros")
    return array if abs(length - 1) < 1e-14 else array / length


def direction(given: ArrayLike | str) -> Vector:
    """A unit vector, from three numbers or from 'X', 'Y' or 'Z'."""
    if not isinstance(given, str):
        return vector(unit(given, 3, "an axis"))
    if given.upper() not in ("X", "Y", "Z"):
        raise UsageError(f"an axis is X, Y, Z or three numbers, not {quoted(given)}")
    return vector(np.eye(3)["XYZ".index(given.upper())])


def quaternion(given: ArrayLike) -> Floats:
    return unit(given, 4, "a rotation (an xyzw quaternion)")


def link_name(given: str) -> str:
    """A name that a BVH file gives back unchanged."""
    name = " ".join(given.split()) if isinstance(given, str) else ""
    if not name or not name.isprintable() or "{" in name or "}" in name:
        raise UsageError(f"a link's name must be printable text without braces, not {quoted(str(given))}")
    return name
