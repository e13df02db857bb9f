"""Batches to train on: gaps cut from takes, keyed in the ways that users key."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mocapstudio.learned import rigs, synthetic
from mocapstudio.learned.bodies import Body, Singles, Tree
from mocapstudio.learned.bumps import END_SLOPES, bumps, seams
from mocapstudio.learned.cubic import APART, CubicPoses, DampedCubic
from mocapstudio.learned.features import Described, Gaps, describe
from mocapstudio.learned.synthetic import log_uniform
from mocapstudio.learned.takes import Take, bare_skeleton, bodies_of
from mocapstudio.learned.windows import SIDE, THIRDS, windows_of
from mocapstudio.maths.arrays import Bools, Floats, Ints
from mocapstudio.model.coordinates import Transforms
from mocapstudio.model.kinematics import world_positions

_REACH = 10  # keys on each side of a gap, at most: a transition's context
_SAMPLES = 6  # frames of each gap that are scored
_SHARES = (0.82, 0.1, 0.08)  # of batches: captured, restyled and invented motion


class Batch(NamedTuple):
    tree: Tree
    told: Described
    shapes: Singles  # (gaps, BUMPS, samples): the bumps on the scored frames
    wanted: Singles  # (gaps, points, 3, samples): the truth less the damped cubic, in body sizes
    seconds: Singles  # (gaps,)
    hidden_up: Singles  # (gaps, 3): the way up where the network was not told it, and else zero


class _Pool:
    """Takes that have one tree, and so can share a batch."""

    def __init__(self, takes: Sequence[Take], bodies: list[Body]) -> None:
        self.takes, self.bodies = takes, bodies
        self.skeleton = bare_skeleton(takes[0].parents)
        self.frames = np.array([len(take.transforms.rotations) for take in takes])
        self.frame_times = np.array([take.frame_time for take in takes])
        self.ups = np.array([take.up for take in takes])
        # A long take repeats itself, and one that hardly moves teaches little.
        self.worth = (self.frames * self.frame_times) ** 0.7 * np.array([_liveliness(t) for t in takes])

    def poses(self, takes: Ints, frames: Ints, wanted: Bools) -> Transforms:
        rows = [(self.takes[t].transforms, f[w]) for t, f, w in zip(takes, frames, wanted, strict=True)]
        return Transforms._make(
            None if first is None else np.concatenate([parts[n][f] for parts, f in rows], dtype=np.float64)
            for n, first in enumerate(rows[0][0])
        )


def _liveliness(take: Take) -> float:
    step = max(round(0.1 / take.frame_time), 1)
    turns = np.abs(np.diff(np.abs(take.transforms.rotations[::step]), axis=0))
    return float(np.sqrt(turns.sum() / max(turns.size, 1) + 1e-3))


def _pools(takes: Sequence[Take]) -> list[_Pool]:
    alike: dict[object, list[Take]] = defaultdict(list)
    bodies_by_kind = {}
    for take in takes:
        if bodies := bodies_of(take):
            points = tuple((body.nodes.tobytes(), body.tree.parents.tobytes()) for body in bodies)
            alike[kind := (take.parents.tobytes(), take.transforms.scales is None, points)].append(take)
            bodies_by_kind[kind] = bodies
    return [_Pool(alike[kind], bodies) for kind, bodies in bodies_by_kind.items()]


class Examples:
    """An endless supply of batches from takes that move and have three frames or more."""

    def __init__(self, takes: Sequence[Take], rng: Generator, variety: int) -> None:
        """`variety` is how many synthetic takes of each sort to make."""
        self._rng = rng
        restyled = [synthetic.restyled(rng, takes[n]) for n in rng.integers(len(takes), size=variety)]
        invented = [take for _ in range(-(-variety // 6)) for take in synthetic.invented(rng, 6)]
        self._pools, odds = [], []
        for share, sort in zip(_SHARES, (takes, restyled, invented), strict=True):
            pools = _pools(sort)
            worth = np.array([pool.worth.sum() for pool in pools])
            self._pools += pools
            odds += list(share * worth / worth.sum())
        self._odds = np.array(odds) / sum(odds)

    def batch(self, size: int) -> Batch:
        rng = self._rng
        pool = self._pools[rng.choice(len(self._pools), p=self._odds)]
        takes = rng.choice(len(pool.takes), size, p=pool.worth / pool.worth.sum())
        frame_times, up = pool.frame_times[takes], pool.ups[takes]
        frames, is_key = _keys(rng, pool.frames[takes], frame_times)
        start, length = frames[:, _REACH - 1, None], np.diff(frames[:, _REACH - 1 : _REACH + 1])
        strata = (np.arange(_SAMPLES) + rng.random((size, _SAMPLES))) / _SAMPLES
        scored = start + 1 + (strata * (length - 1)).astype(np.int64)
        keys, truth = pool.poses(takes, frames, is_key), pool.poses(takes, scored, scored >= 0)
        lengthening = rigs.reproportioned(rng, pool.skeleton.parents)
        for poses in (keys, truth):
            poses.translations[:] *= lengthening

        # All examples go on one time line, in seconds, each played somewhat faster or slower.
        pace = (frame_times * np.exp(0.12 * rng.normal(size=size)))[:, None]
        origins = APART * (length * pace).max() * np.arange(size)[:, None]
        times, ends = (origins + (frames - start) * pace)[is_key], np.cumsum(is_key.sum(axis=1))
        firsts = ends - is_key.sum(axis=1)
        windows = windows_of(times, firsts + is_key[:, :_REACH].sum(axis=1) - 1, firsts, ends - 1)
        fractions = (scored - start) / length
        at = np.concatenate([windows.within(THIRDS), windows.within(fractions)], axis=1).ravel()
        at_keys = world_positions(pool.skeleton, keys)
        body = pool.bodies[rng.integers(len(pool.bodies))]
        if rng.random() < 0.03:  # markers: the same points with no bones or rotations
            body = Body(body.nodes, Tree(np.full(len(body.nodes), -1)))
            cubic = DampedCubic(times, at_keys, 1.0)(at)
        else:
            cubic = world_positions(pool.skeleton, CubicPoses(times, keys, 1.0)(at))
        parts = (at_keys[windows.keys], cubic, world_positions(pool.skeleton, truth))
        positions = np.concatenate([part.reshape(size, -1, *at_keys.shape[1:]) for part in parts], axis=1)
        tree, points = rigs.rerigged(rng, body, positions, up)
        around, thirds, made, true = np.split(points, np.cumsum([2 * SIDE, 2, _SAMPLES]), axis=1)

        chance = rng.random((size, 1))
        is_hidden, wrong = chance < 0.12, np.roll(up, 1, axis=1) * rng.choice([-1, 1], (size, 1))
        told_up = np.where(chance > 0.985, wrong, up) * ~is_hidden
        told = describe(tree, Gaps(windows, around, thirds, 1.0, told_up))
        # Beside a much shorter gap, the seam takes away the correction's slope.
        beside = windows.steps[:, [SIDE - 2, SIDE]]
        shapes = bumps(fractions) - (seams(fractions) * ((beside > 0) & (beside < 0.3))[:, None]) @ END_SLOPES
        wanted = ((true - made) / told.sizes[:, None, None, None]).clip(-3, 3).transpose(0, 2, 3, 1)
        arrays = (shapes.swapaxes(1, 2), wanted, windows.lengths, up * is_hidden)
        return Batch(tree, told, *(np.ascontiguousarray(array, np.float32) for array in arrays))


def _keys(rng: Generator, counts: Ints, frame_times: Floats) -> tuple[Ints, Bools]:
    """For takes of these lengths, frames `(takes, 2 × _REACH)` around a gap, and which of them are keys."""
    size = len(counts)
    sort = rng.choice(3, (size, 1), p=[0.66, 0.12, 0.22])
    is_uneven, is_transition = sort == 1, sort == 2
    usual = np.where(
        rng.random((size, 1)) < 0.7, *(log_uniform(rng, *r, (size, 1)) for r in ((0.055, 0.33), (0.025, 0.8)))
    )
    seconds = np.where(is_transition, log_uniform(rng, 0.17, 1.6, (size, 1)), usual)
    gaps = np.clip(np.rint(seconds / frame_times[:, None]), 2, counts[:, None] - 1)

    shape = (size, 2, _REACH - 1)  # steps outward, before and after
    steps = gaps[..., None] * np.where(is_uneven[..., None], np.exp(0.6 * rng.normal(size=shape)), 1)
    reach = np.where(rng.random((size, 2)) < 0.05, rng.integers(0, SIDE, (size, 2)), SIDE + 1)
    rate = rng.choice([24, 30, 60, 120], (size, 1), p=[0.1, 0.65, 0.1, 0.15])
    has_context = is_transition & (rng.random((size, 2)) < [0.95, 0.12])
    steps = np.where(has_context[..., None], (1 / (rate * frame_times[:, None]))[..., None], steps)
    reach = np.where(has_context, _REACH - 1, np.where(is_transition, 0, reach))
    before, after = np.cumsum(np.maximum(np.rint(steps), 1), axis=2).swapaxes(0, 1)
    offsets = np.concatenate([-before[:, ::-1], 0 * gaps, gaps, gaps + after], axis=1).astype(np.int64)
    frames = offsets + rng.integers(counts[:, None] - gaps.astype(np.int64))
    outward = np.arange(_REACH)
    is_key = np.concatenate([outward[::-1] <= reach[:, :1], outward <= reach[:, 1:]], axis=1)
    # As in `--every`, the last frame is a key, however near it is to the one before.
    last = counts[:, None] - 1
    is_key[:, 1:] &= frames[:, :-1] < last
    return np.minimum(frames, last), is_key & (frames >= 0)
