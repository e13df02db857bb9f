"""Numbers in the few bits that EXT_meshopt_compression's filters give them."""

import math
from typing import NamedTuple

import meshopt
import numpy as np

from mocapstudio.maths.arrays import Bools, Floats

_MOST_ROTATION_BITS, _MOST_MANTISSA_BITS = 16, 24


class Packed(NamedTuple):
    values: np.ndarray  # as a reader will have them
    filter: str = "NONE"
    filtered: np.ndarray | None = None  # as they are compressed


def packed_rotations(rotations: Floats, error: float, exact: Bools) -> Packed:
    """Normalised int16, within about `error` radians; the `exact` ones with every bit."""
    bits = _bits(2.4 / max(error, 1e-30), 4, _MOST_ROTATION_BITS)
    coarse, fine = (meshopt.encode_filter_quat(rotations, 8, n) for n in (bits, _MOST_ROTATION_BITS))
    return _with_values(np.where(exact[:, None], fine, coarse), "QUATERNION", "<i2")


def packed_vectors(vectors: Floats, error: float, exact: Bools | None = None) -> Packed:
    """Float32 with short mantissas, within about `error`; the `exact` ones with every bit."""
    bits = _bits(2 * float(np.abs(vectors).max()) / max(error, 1e-30), 2, _MOST_MANTISSA_BITS)
    rows = meshopt.encode_filter_exp(vectors, bits, "SharedComponent")
    if exact is not None:
        rows = np.where(exact[:, None], meshopt.encode_filter_exp(vectors, 23, "Separate"), rows)
    return _with_values(rows, "EXPONENTIAL", "<f4")


def _bits(steps: float, least: int, most: int) -> int:
    return math.ceil(math.log2(min(max(steps, 2**least), 2**most)))


def _with_values(rows: np.ndarray, name: str, dtype: str) -> Packed:
    decoded = meshopt.decode_gltf_buffer(compressed(rows), len(rows), rows.shape[1], "ATTRIBUTES", name)
    return Packed(np.ascontiguousarray(decoded).view(dtype).reshape(len(rows), -1), name, rows)


def compressed(rows: np.ndarray, mode: str = "ATTRIBUTES") -> bytes:
    return bytes(meshopt.encode_gltf_buffer(rows, mode))
