"""Asking the network about one body: which way is up, how far to trust it, and what it would correct."""

import contextlib
import functools
import threading
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from mocapstudio.learned import network
from mocapstudio.learned.bodies import Body, Singles
from mocapstudio.learned.bumps import bumps
from mocapstudio.learned.cubic import APART, CubicPoses
from mocapstudio.learned.features import Gaps, describe
from mocapstudio.learned.windows import SIDE, THIRDS, Windows, windows_of
from mocapstudio.maths.arrays import Floats, Ints, in_chunks
from mocapstudio.model.clip import Clip
from mocapstudio.model.kinematics import world_positions

_POINTS_AT_ONCE = 800  # gaps × points: their features stay in the processor's cache
_VOTERS, _SURE = 12, 0.5  # gaps that are asked the way up, and how much of their vote an axis needs
_TRIALS, _GOODWILL = 32, 1  # keys that are hidden, and how many trials' worth of trust there is without any
_STRENGTHS = np.linspace(0, 1.25, 11)
# A trial's gap is twice the real ones, which flatters the network: half of it helping there is no help here.
_NO_HELP, _ALL_HELP = 0.4, 0.9
_STRANGER = 0.75  # the most trust for a body in which no way up can be seen

_pools, _limiting = functools.cache(ThreadpoolController), threading.Lock()


class Prediction(NamedTuple):
    bumps: Singles  # (gaps, points, 3, BUMPS), in the file's unit
    doubt: Singles  # (gaps, points): the log of the error to expect, in that unit
    up: Singles  # (gaps, 3)


class Keys(NamedTuple):
    times: Floats
    poses: Clip
    positions: Floats  # (keys, nodes, 3)
    cubic: CubicPoses

    def on_cubic(self, times: Floats) -> Floats:
        """World positions `(*times.shape, nodes, 3)`."""
        positions = world_positions(self.poses.skeleton, self.cubic(times.ravel()))
        return positions.reshape(*times.shape, *positions.shape[1:])


@contextlib.contextmanager
def _on_one_thread() -> Iterator[None]:
    """BLAS's threads gain little on products this small, and on a busy machine they cost dearly."""
    with _limiting, _pools().limit(limits=1, user_api="blas"):
        yield


def _spread(items: Ints, most: int) -> Ints:
    return items[np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(np.int64)]


def predict(
    weights: Mapping[str, Singles], body: Body, keys: Keys, windows: Windows, up: Floats
) -> Prediction:
    parts, positions = [], keys.positions[:, body.nodes]
    for rows in in_chunks(np.arange(len(windows.keys)), len(body.nodes), _POINTS_AT_ONCE):
        some = Windows(windows.keys[rows], windows.times[rows])
        thirds = keys.on_cubic(some.within(THIRDS))[:, :, body.nodes]
        told = describe(body.tree, Gaps(some, positions[some.keys], thirds, keys.poses.frame_time, up))
        with _on_one_thread():
            said = network.answer(weights, told, body.tree, network.Operations())
        doubt = said.doubt + np.log((told.roughness + 1e-5) * told.sizes[:, None])
        parts.append((said.bumps * told.sizes[:, None, None, None].astype(np.float32), doubt, said.up))
    return Prediction(*map(np.concatenate, zip(*parts, strict=True)))


def guess_up(weights: Mapping[str, Singles], body: Body, keys: Keys, gaps: Ints) -> Floats:
    """One of the six ways along an axis, or zero if the motion does not show it."""
    windows = windows_of(keys.times, _spread(gaps, _VOTERS), 0, len(keys.times) - 1)
    vote = predict(weights, body, keys, windows, np.zeros(3)).up.mean(axis=0)
    axis = np.abs(vote).argmax()
    return np.eye(3)[axis] * np.sign(vote[axis]) * (abs(vote[axis]) > _SURE)


def trust(weights: Mapping[str, Singles], body: Body, keys: Keys, gaps: Ints, up: Floats) -> float:
    """From 0 to 1: by how much of the network's correction best restores keys hidden from it, in turn."""
    times, most = keys.times, 1.0 if up.any() else _STRANGER
    hidden = _spread(np.intersect1d(gaps, gaps + 1), _TRIALS)
    if not len(hidden):
        return most
    # Each trial's other keys go on one time line, far apart.
    near = hidden[:, None] + np.delete(np.arange(-SIDE - 1, SIDE + 2), SIDE + 1)
    is_key = (near >= 0) & (near < len(times))
    origins = APART * np.diff(times).max() * np.arange(len(hidden)) - times[hidden]
    line = (times[near * is_key] + origins[:, None])[is_key]
    poses = keys.poses.at(near[is_key])
    trial = Keys(
        line, poses, keys.positions[near[is_key]], CubicPoses(line, poses.transforms, poses.frame_time)
    )
    ends = np.cumsum(is_key.sum(axis=1))
    firsts = ends - is_key.sum(axis=1)
    windows = windows_of(line, firsts + is_key[:, : SIDE + 1].sum(axis=1) - 1, firsts, ends - 1)

    fractions = (times[hidden] - times[hidden - 1]) / windows.lengths
    made = (predict(weights, body, trial, windows, up).bumps @ bumps(fractions)[:, None, :, None])[..., 0]
    wanted = (keys.positions[hidden] - trial.on_cubic(times[hidden] + origins))[:, body.nodes]
    errors = np.linalg.norm(_STRENGTHS[:, None, None, None] * made - wanted, axis=-1).mean(axis=2)
    best = _STRENGTHS[np.sqrt(errors).sum(axis=1).argmin()]
    helping = (len(hidden) * best + _GOODWILL) / (len(hidden) + _GOODWILL)
    return float(np.interp(helping, [_NO_HELP, _ALL_HELP], [0, most]))
