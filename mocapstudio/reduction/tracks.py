"""Reduction with keys of its own for every track, fitted from the root down."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mocapstudio.interpolation import curves
from mocapstudio.interpolation.sampling import Sampler
from mocapstudio.maths import quaternions, splines
from mocapstudio.maths.arrays import Bools, Floats, frozen
from mocapstudio.maths.threads import down_trees
from mocapstudio.model.animation import Animation, Curve, Part, Track
from mocapstudio.problems import Tick, within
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
from mocapstudio.reduction.knots import fit_knots
from mocapstudio.reduction.pins import Pins
from mocapstudio.reduction.placing import ORIGIN, PARTS, ROTATION, SCALE, followed_by
from mocapstudio.reduction.players import PLAYERS, Played
from mocapstudio.reduction.rounding import Rounding, rounded_frames
from mocapstudio.reduction.source_tracks import SourceTracks
from mocapstudio.reduction.track_errors import Problem, fits_throughout, seen_from

_LARGEST_SMOOTH_STEP = (
    0.1  # radians a frame; below it, a midpoint's error is close to the mean of its two frames'
)


class _Placed(NamedTuple):
    """Where a node is in the world, on every sample or on one that stands for all."""

    reduced: Floats
    true: Floats
    undo: Floats  # the rotation, in the node's frame, from its reduced orientation to its true one
    room: Floats  # what is left of the bounds, once players have parted over the tracks above

    def upright(self, source: Floats) -> Floats:
        """In place of the local rotations `source`, those that give the true orientation in the world."""
        return quaternions.multiply(self.undo, source)


def reduce_tracks(
    rig: SourceTracks, judge: Judge, rounding: Rounding, pinned: Bools, curve: str, tick: Tick
) -> tuple[Animation, Deviation]:
    """Keys within the judge's bounds, and exact on the `pinned` frames.

    The budgets leave a way to fit every track, but for rare cases such as a joint that flips by half a turn,
    where the least error sends slerp the other way round. Frames at fault are pinned for another pass.
    """
    bounds, pins = judge.bounds, Pins(rig.skeleton, pinned)
    room = rounding.room(bounds)
    fitter = _Fitter(rig, bounds, room, pins, curve)
    every = np.arange(len(room))
    allowed = room / allowance(every) * (1 + 1e-6)
    jumps = 2 * np.flatnonzero(rounding.turns > _LARGEST_SMOOTH_STEP) + 1
    done = 0.0
    while True:
        step = within(tick, done, done := 0.9 + 0.1 * done)
        animation = fitter.run(within(step, 0, 0.8))
        sampler = Sampler(animation)
        others = [] if curve == "cubic" else [Played(_with_rounded_times(animation), PLAYERS["blender"])]
        deviation, *elsewhere = judge.measure_each([sampler, *others], within(step, 0.8, 1))
        # Each check is the samples measured, what was found there, and what is allowed.
        checks = [
            (every, deviation, allowed),
            *((every, found, np.maximum((3 + allowed) / 4, allowed)) for found in elsewhere),
        ]
        # A cubic can follow a jump's midpoint where its frames alone, as BVH holds them, do not.
        if curve != "linear" and len(jumps):
            checks.append(
                (jumps, judge.measure(Resampled(sampler), within(step, 1, 1), jumps), allowed[jumps])
            )
        samples = np.concatenate([at[found.ratios > most] for at, found, most in checks])
        nodes = np.concatenate([found.most_strained[found.ratios > most] for _, found, most in checks])
        if not pins.mend(samples, nodes):
            return animation, deviation


def _with_rounded_times(animation: Animation) -> Animation:
    """As glTF holds them. Blender works a cubic's slopes out from those, which tells late in a long clip."""
    rounded = (replace(t, times=rounded_frames(t.times, animation.frame_time)) for t in animation.tracks)
    return replace(animation, tracks=tuple(rounded))


class _Fitter:
    """Makes passes over the skeleton."""

    def __init__(self, rig: SourceTracks, bounds: Bounds, room: Floats, pins: Pins, curve: str) -> None:
        self.rig, self.bounds, self.pins, self.curve = rig, bounds, pins, curve
        self.budgets, self.sines = Budgets(rig, bounds, curve), bounds.half_angle_sines(room)
        self.room, self.times = frozen(room), np.arange(len(room)) / 2

    def run(self, tick: Tick) -> Animation:
        rig, skeleton = self.rig, self.rig.skeleton
        origin = _Placed(ORIGIN, ORIGIN, quaternions.IDENTITY[None], self.room)
        roots = [(node, origin) for node in np.flatnonzero(skeleton.parents < 0).tolist()]
        tracks: dict[tuple[int, int], Track] = {}
        total = max(int(rig.has_track.sum()), 1)
        for _ in down_trees(lambda branch: self._fit_node(*branch, tracks), roots):
            tick(len(tracks) / total)
        ordered = tuple(tracks[key] for key in sorted(tracks))
        return Animation(skeleton, rig.source.frame_time, rig.source.frame_count, ordered)

    def _fit_node(
        self, node: int, placed: _Placed, tracks: dict[tuple[int, int], Track]
    ) -> list[tuple[int, _Placed]]:
        """Adds a node's tracks, and returns the children that are still to be fitted."""
        rig = self.rig
        children = [child for child in rig.skeleton.children[node] if rig.leads_to_track[child]]
        for slot in range(SCALE + 1 if rig.has_track[node, SCALE] else SCALE):
            source = played = rig.samples(node, slot)
            true = followed_by(placed.true, slot, source)
            if is_fitted := rig.moves[node, slot] and not rig.is_kept[node, slot]:
                tracks[node, slot] = self._fit(node, slot, placed, true, source)
            elif rig.has_track[node, slot]:
                tracks[node, slot] = self._track(node, slot, self.times[: len(source) : 2], source[::2])
            if not children and not rig.has_track[node, slot + 1 :].any():
                break
            undo, room = placed.undo, placed.room
            if is_fitted:
                played = self._play(track := tracks[node, slot])
                if len(played) > 1 and self.curve != "cubic":
                    played, drift = self._between_players(track, played)
                    room = frozen(np.maximum(room - drift * self.budgets.lever(node, slot), room / 2))
            if slot == ROTATION:
                undo = quaternions.multiply(quaternions.conjugate(played), placed.upright(source))
            placed = _Placed(followed_by(placed.reduced, slot, played), true, undo, room)
        return [(child, placed) for child in children]

    def _between_players(self, track: Track, played: Floats) -> tuple[Floats, Floats]:
        """What the tracks below are fitted to, and how far from that any player has this one."""
        if track.curve.name == "slerp":
            other = self._play(replace(track, curve=Curve("nlerp")))
            other *= np.copysign(1, quaternions.dot(played, other))[:, None]
            return quaternions.normalised(played + other), quaternions.angle_between(played, other) / 2
        if track.tangents is None:
            return played, np.zeros(1)
        # Rounded times shift every curve a little, which has room of its own, but they bend this one too.
        rounded = replace(track, times=rounded_frames(track.times, self.rig.source.frame_time))
        shifted, bent = (PLAYERS[name].rule(rounded)(self.times) for name in ("web", "blender"))
        return played, np.linalg.norm(bent - shifted, axis=1) * (2 if track.target is Part.ROTATION else 1)

    def _fit(self, node: int, slot: int, placed: _Placed, true: Floats, source: Floats) -> Track:
        width = source.shape[1]
        padded = np.zeros((len(source), 4))
        padded[:, :width] = source
        problem = Problem(
            slot,
            *seen_from(placed.reduced, true, self.rig.source.scales is None),
            frozen(padded),
            *self.budgets.load(node, slot),
            norm_factor(self.rig.source),
            placed.room,
            self.sines,
        )
        target, pinned = padded, self.pins.of(node)
        if slot == ROTATION and self.rig.absorbs[node]:
            target = aimed(problem, placed.upright(source), self.bounds.max_angle)
            target[::2][pinned] = source[::2][pinned]
            target = quaternions.sign_aligned(target)
        if (constant := self._constant(problem, target, target[::2][pinned])) is not None:
            return self._track(node, slot, np.zeros(1), constant[None, :width])
        still = (target == target[0]).all(axis=0) & (slot != ROTATION)  # such an axis may have no channel
        if self.curve == "cubic":
            whole, values, bends = fitting.fit_keys(problem, target, next_pins(pinned))
            frames, values[:, still], bends[..., still] = whole.astype(float), target[0, still], 0.0
            gaps, rises = np.diff(frames)[:, None], np.diff(values, axis=0)
            tangents = np.zeros((len(frames), 2, 4))
            tangents[1:, 0], tangents[:-1, 1] = (rises - bends[:, 1]) / gaps, (rises + bends[:, 0]) / gaps
            return self._track(node, slot, frames, values[:, :width], tangents[..., :width])
        degree = 3 if self.curve == "smooth" else 1
        frames, values = fit_knots(
            problem, target, pinned, self.budgets.lever(node), degree, self.rig.source.frame_time
        )
        values[:, still] = target[0, still]
        if self.curve == "linear":
            return self._track(node, slot, frames, values[:, :width])
        slopes = splines.natural_slopes(frames, values[:, :width], clamped=True)
        return self._track(node, slot, frames, values[:, :width], np.stack([slopes, slopes], axis=1))

    def _constant(self, problem: Problem, target: Floats, pinned: Floats) -> Floats | None:
        """One value that fits every sample, and equals the `pinned` values, if the likeliest does."""
        if len(pinned) and (pinned != pinned[0]).any():
            return None
        value = pinned[0] if len(pinned) else (target.min(axis=0) + target.max(axis=0)) / 2
        value = quaternions.normalised(value) if problem.slot == ROTATION else value
        return value if fits_throughout(problem, value) else None

    def _track(
        self, node: int, slot: int, times: Floats, values: Floats, tangents: Floats | None = None
    ) -> Track:
        name = "hermite" if tangents is not None else "slerp" if slot == ROTATION else "linear"
        return Track(self.rig.skeleton.joints[node].id, PARTS[slot], times, values, Curve(name), tangents)

    def _play(self, track: Track) -> Floats:
        return curves.of_track(track)(self.times if len(track.times) > 1 else self.times[:1])
