"""Reduction with keys of its own for every track, fitted from the root down."""

from typing import NamedTuple

import numpy as np

from mocapstudio.interpolation import curves
from mocapstudio.interpolation.sampling import Sampler
from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Bools, Floats, frozen
from mocapstudio.model.animation import Animation, Curve, Track
from mocapstudio.reduction import fitting
from mocapstudio.reduction.aiming import aimed
from mocapstudio.reduction.bounds import (
    Bounds,
    Deviation,
    Judge,
    Resampled,
    allowance,
    next_pins,
    norm_factor,
)
from mocapstudio.reduction.budgets import Budgets
from mocapstudio.reduction.pins import Pins
from mocapstudio.reduction.placing import ORIGIN, PARTS, ROTATION, SCALE, followed_by
from mocapstudio.reduction.progress import Tick, within
from mocapstudio.reduction.rig import Rig
from mocapstudio.reduction.rounding import Rounding

_LARGEST_SMOOTH_STEP = (
    0.1  # radians a frame; below it, a midpoint's error is close to the mean of its two frames'
)


class _Placed(NamedTuple):
    """Where a node is in the world, on every sample or on one that stands for all."""

    reduced: Floats
    true: Floats
    undo: Floats  # the rotation, in the node's frame, from its reduced orientation to its true one

    def upright(self, source: Floats) -> Floats:
        """In place of the local rotations `source`, those that give the true orientation in the world."""
        return quaternions.multiply(self.undo, source)


def reduce_tracks(
    rig: Rig, judge: Judge, rounding: Rounding, pinned: Bools, cubic: bool, tick: Tick
) -> tuple[Animation, Deviation]:
    """Keys within the judge's bounds, and exact on the `pinned` frames.

    The budgets leave a way to fit every track, but for rare cases such as a joint that flips by half a turn,
    where the least error sends slerp the other way round. Frames at fault are pinned for another pass.
    """
    bounds, pins = judge.bounds, Pins(rig.skeleton, pinned)
    room = rounding.room(bounds)
    fitter = _Fitter(rig, bounds, room, pins, cubic)
    allowed = room / allowance(np.arange(len(room))) * (1 + 1e-6)
    jumps = 2 * np.flatnonzero(rounding.turns > _LARGEST_SMOOTH_STEP) + 1
    done = 0.0
    while True:
        step = within(tick, done, done := 0.9 + 0.1 * done)
        animation = fitter.run(within(step, 0, 0.8))
        sampler = Sampler(animation)
        deviation = judge.measure(sampler, within(step, 0.8, 1))
        samples = np.flatnonzero(deviation.ratios > allowed)
        nodes = deviation.most_strained[samples]
        # A cubic can follow a jump's midpoint where its frames alone, as BVH holds them, do not.
        if cubic and len(jumps):
            resampled = judge.measure(Resampled(sampler), within(step, 1, 1), only=jumps)
            strays = resampled.ratios > allowed[jumps]
            samples, nodes = (
                np.append(samples, jumps[strays]),
                np.append(nodes, resampled.most_strained[strays]),
            )
        if not pins.mend(samples, nodes):
            return animation, deviation


class _Fitter:
    """Makes passes over the skeleton."""

    def __init__(self, rig: Rig, bounds: Bounds, room: Floats, pins: Pins, cubic: bool) -> None:
        self.rig, self.bounds, self.pins, self.cubic = rig, bounds, pins, cubic
        self.budgets, self.sines = Budgets(rig, bounds), bounds.half_angle_sines(room)
        self.room, self.times = frozen(room), np.arange(len(room)) / 2

    def run(self, tick: Tick) -> Animation:
        rig, skeleton = self.rig, self.rig.skeleton
        origin = _Placed(ORIGIN, ORIGIN, quaternions.IDENTITY[None])
        pending = [(node, origin) for node in reversed(np.flatnonzero(skeleton.parents < 0).tolist())]
        tracks: dict[tuple[int, int], Track] = {}
        total = max(int(rig.has_track.sum()), 1)
        while pending:  # depth first, so that only the branch in hand is held in memory
            node, placed = pending.pop()
            children = [child for child in reversed(skeleton.children[node]) if rig.leads_to_track[child]]
            for slot in range(SCALE + 1 if rig.has_track[node, SCALE] else SCALE):
                tick(len(tracks) / total)
                source = played = rig.samples(node, slot)
                true = followed_by(placed.true, slot, source)
                if rig.moves[node, slot]:
                    tracks[node, slot] = self._fit(node, slot, placed, true, source)
                elif rig.has_track[node, slot]:
                    tracks[node, slot] = self._track(node, slot, np.zeros(1), source)
                if not children and not rig.has_track[node, slot + 1 :].any():
                    break
                if rig.moves[node, slot]:
                    played = self._play(tracks[node, slot])
                undo = placed.undo
                if slot == ROTATION:
                    undo = quaternions.multiply(quaternions.conjugate(played), placed.upright(source))
                placed = _Placed(followed_by(placed.reduced, slot, played), true, undo)
            pending += [(child, placed) for child in children]
        ordered = tuple(tracks[key] for key in sorted(tracks))
        return Animation(skeleton, rig.source.frame_time, rig.source.frame_count, ordered)

    def _fit(self, node: int, slot: int, placed: _Placed, true: Floats, source: Floats) -> Track:
        width, shape = source.shape[1], (len(self.room), 3, 4)
        padded = np.zeros((len(source), 4))
        padded[:, :width] = source
        problem = fitting.Problem(
            slot,
            frozen(np.broadcast_to(placed.reduced, shape)),
            frozen(true),
            frozen(padded),
            *self.budgets.load(node, slot),
            norm_factor(self.rig.source),
            self.room,
            self.sines,
        )
        target, pinned = padded, self.pins.of(node)
        if slot == ROTATION and self.rig.absorbs[node]:
            target = aimed(problem, placed.upright(source), self.bounds.max_angle)
            target[::2][pinned] = source[::2][pinned]
            target = quaternions.sign_aligned(target)
        if (constant := self._constant(problem, target, target[::2][pinned])) is not None:
            return self._track(node, slot, np.zeros(1), constant[None, :width])
        frames, values, bends = fitting.fit_keys(problem, target, next_pins(pinned), self.cubic)
        still = (target == target[0]).all(axis=0) & (slot != ROTATION)
        values[:, still], bends[..., still] = target[0, still], 0.0  # such an axis may have no channel
        if not self.cubic:
            return self._track(node, slot, frames.astype(float), values[:, :width])
        gaps, rises = np.diff(frames)[:, None], np.diff(values, axis=0)
        tangents = np.zeros((len(frames), 2, 4))
        tangents[1:, 0], tangents[:-1, 1] = (rises - bends[:, 1]) / gaps, (rises + bends[:, 0]) / gaps
        return self._track(node, slot, frames.astype(float), values[:, :width], tangents[..., :width])

    def _constant(self, problem: fitting.Problem, target: Floats, pinned: Floats) -> Floats | None:
        """One value that fits every sample, and equals the `pinned` values, if the likeliest does."""
        if len(pinned) and (pinned != pinned[0]).any():
            return None
        value = pinned[0] if len(pinned) else (target.min(axis=0) + target.max(axis=0)) / 2
        value = quaternions.normalised(value) if problem.slot == ROTATION else value
        return value if fitting.fits_throughout(problem, value) else None

    def _track(
        self, node: int, slot: int, times: Floats, values: Floats, tangents: Floats | None = None
    ) -> Track:
        name = "hermite" if tangents is not None else "slerp" if slot == ROTATION else "linear"
        return Track(self.rig.skeleton.joints[node].id, PARTS[slot], times, values, Curve(name), tangents)

    def _play(self, track: Track) -> Floats:
        tangents = None if track.tangents is None else track.tangents[:, None]
        keys = curves.Keys(track.times, track.values[:, None], tangents)
        return curves.fit(track.curve, keys)(self.times if len(track.times) > 1 else self.times[:1])[:, 0]
