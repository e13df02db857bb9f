"""Array types, and the one form in which arrays are stored and handed to compiled code."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]

CHUNK_POSES = 20_000  # frames × nodes
_HUGE_PAGE = 2 << 20  # bytes


def frozen(values: ArrayLike) -> Floats:
    """A read-only, contiguous float64 view of `values`, copied only if need be.

    Numba compiles a kernel again for each mix of layouts and write flags, so every input goes through this.
    """
    view = np.ascontiguousarray(values, dtype=np.float64).view()
    view.flags.writeable = False
    return view


def frozen_ints(values: ArrayLike) -> Ints:
    view = np.ascontiguousarray(values, dtype=np.int64).view()
    view.flags.writeable = False
    return view


def empty_on_huge_pages(count: int) -> Floats:
    """An empty array that is quick to fill, since touching fresh small pages can take longer than parsing.

    NumPy asks Linux for huge pages from 4 MiB up, but gets them only from a multiple of their size.
    """
    if not (pages := round(8 * count / _HUGE_PAGE)):
        return np.empty(count)
    room = np.empty(max(count, pages * _HUGE_PAGE // 8) + _HUGE_PAGE // 8)
    return room[-room.ctypes.data % _HUGE_PAGE // 8 :][:count]


def in_chunks(frames: Ints, nodes: int, poses: int = CHUNK_POSES) -> Iterator[Ints]:
    """`frames` in runs small enough that a run's poses stay in the processor's cache."""
    step = max(1, poses // max(nodes, 1))
    for first in range(0, len(frames), step):
        yield frames[first : first + step]


def thinned(frames: Ints, values: Floats, columns: int) -> tuple[Ints, Floats]:
    """At most `columns` points, each the highest of its run, so that no peak is lost."""
    run = -(-len(values) // max(columns, 1))
    if run <= 1:
        return frames, values
    padded = np.pad(values, (0, -len(values) % run), constant_values=-np.inf).reshape(-1, run)
    peaks = padded.argmax(axis=1) + run * np.arange(len(padded))
    return frames[peaks], values[peaks]


def runs_of(flags: Bools) -> list[slice]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return [slice(*pair) for pair in zip(edges[::2], edges[1::2], strict=True)]
