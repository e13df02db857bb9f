"""The network, written once: it runs on NumPy arrays, and on PyTorch's for training.

Every point goes through the same weights. In each layer it hears its parent, its children and, by attention,
its whole body.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from mocapstudio.learned.bumps import BUMPS
from mocapstudio.learned.features import FEATURES, VECTORS

Array = Any  # of either library

_HEADS, _HEAD, _KIN = 2, 24, 32
_ATTENDED = _HEADS * _HEAD


class Answer(NamedTuple):
    bumps: Array  # (gaps, points, 3, BUMPS), in body sizes
    doubt: Array  # (gaps, points): the log of the error to expect, over the roughness
    up: Array  # (gaps, 3): which way is up, and the surer the longer, if it was not told


def shapes(width: int, layers: int) -> dict[str, tuple[int, ...]]:
    """Of each array of weights."""
    sizes = {"in": (FEATURES, width), "out": (width, (BUMPS + 1) * VECTORS + 1)}
    for layer in range(layers):
        sizes[f"{layer}.tell"] = (width, 3 * _ATTENDED + 2 * _KIN)
        sizes[f"{layer}.hear"] = (_ATTENDED + 2 * _KIN, width)
        sizes[f"{layer}.widen"] = (width, 2 * width)
        sizes[f"{layer}.narrow"] = (2 * width, width)
    return sizes | {f"{name}.bias": size[1:] for name, size in sizes.items()}


def layer_count(weights: Mapping[str, Array]) -> int:
    return sum(name.endswith(".tell") for name in weights)


class Operations:
    """Those that the two libraries spell differently, in NumPy's words."""

    def linear(self, x: Array, weight: Array, bias: Array) -> Array:
        out = x.reshape(-1, x.shape[-1]) @ weight
        out += bias
        return out.reshape(*x.shape[:-1], -1)

    def normalised(self, x: Array) -> Array:
        x = x - x.mean(axis=-1, keepdims=True)
        x *= ((np.einsum("...i,...i->...", x, x) / x.shape[-1] + 1e-5) ** -0.5)[..., None]
        return x

    def rectified(self, x: Array) -> Array:
        return np.maximum(x, 0, out=x)

    def attended(self, queries: Array, keys: Array, values: Array, bias: Array) -> Array:
        scores = keys @ queries.swapaxes(-1, -2) * _HEAD**-0.5 + bias.swapaxes(-1, -2)
        shares = np.exp(np.maximum(scores - scores.max(axis=-2, keepdims=True), -30))
        return (shares / shares.sum(axis=-2, keepdims=True)).swapaxes(-1, -2) @ values

    def split(self, x: Array, sizes: list[int]) -> list[Array]:
        return np.split(x, np.cumsum(sizes)[:-1], axis=-1)

    def joined(self, parts: list[Array]) -> Array:
        return np.concatenate(parts, axis=-1)

    def mixed(self, rows: Array, x: Array) -> Array:
        return rows @ x

    def single(self, x: Array) -> Array:
        return x

    def log(self, x: Array) -> Array:
        return np.log(x)


def answer(weights: Mapping[str, Array], told: Any, tree: Any, ops: Operations) -> Answer:
    """`told` is a `Described` and `tree` a `Tree`, or their like in PyTorch."""
    gaps, points = told.masses.shape
    bias = ops.log(told.masses)[:, None, None] / 2  # or a hand's many joints would outvote the legs

    def linear(name: str, x: Array) -> Array:
        return ops.linear(x, weights[name], weights[f"{name}.bias"])

    state = linear("in", told.features)
    for layer in range(layer_count(weights)):
        said = linear(f"{layer}.tell", ops.normalised(state))
        *attending, down, up = ops.split(said, [_ATTENDED] * 3 + [_KIN] * 2)
        queries, keys, values = (x.reshape(gaps, points, _HEADS, _HEAD).swapaxes(1, 2) for x in attending)
        body = ops.attended(queries, keys, values, bias).swapaxes(1, 2).reshape(gaps, points, _ATTENDED)
        state = state + linear(
            f"{layer}.hear",
            ops.joined([body, ops.mixed(tree.to_parent, down), ops.mixed(tree.to_children, up)]),
        )
        state = state + linear(
            f"{layer}.narrow", ops.rectified(linear(f"{layer}.widen", ops.normalised(state)))
        )
    out = ops.single(linear("out", ops.normalised(state)))
    on_vectors, on_directions, doubt = ops.split(out, [BUMPS * VECTORS, VECTORS, 1])
    return Answer(
        ops.mixed(told.vectors, on_vectors.reshape(gaps, points, VECTORS, BUMPS)) / 32,
        doubt[..., 0] - 2,
        (told.directions * (on_directions * told.masses[..., None])[:, :, None]).sum((1, 3)) / 4,
    )
