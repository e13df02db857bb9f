"""When each foot is on the ground: while some point of it keeps still on that ground, which may be a belt.

Lengths here are in spans of the skeleton (230 cm for an adult), so no unit is needed.
"""

import math
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mocapstudio.maths.arrays import Bools, Floats, runs_of
from mocapstudio.maths.filtering import low_pass

_CUTOFF = 15.0  # Hz: under the jitter of a capture, and over what a landing needs
_STILL = 0.12  # spans a second
# Of the speed of travel. A contact must get below the first, and lasts while it is below the second.
_SHARE_STILL, _SHARE_MOVING = 0.35, 0.55
_FASTEST_EDGE = 0.45  # spans a second; a runner's foot lands no faster than a brisk walker's
_TRAVEL_SECONDS = 1.2  # about a stride
_SHORTEST_STILL, _SHORTEST_BORNE = 0.03, 0.15  # seconds: on the floor, and above it
_PINNED = 0.005  # spans a second: stiller than any captured foot is
_RELEASE_SECONDS = 0.07  # that a pinned foot may take to gather speed
_LEAST_STEP = 0.02  # how far a foot must go to have left the ground
_RAISED = 0.035  # above the foot's own lowest
_BELT_SECONDS = 2.5  # over which a belt's speed is measured
_LOW_PERCENTILE = 30  # of a point's heights; even a runner's foot is down for about that long


class Contact(NamedTuple):
    """Rows of the paths. An end that is out of sight, in a gap or beyond the range, is None."""

    foot: int
    first: int | None
    off: int | None  # the first row in the air
    rows: slice  # those on which it was seen


class FootPath(NamedTuple):
    points: Floats  # (frames, points, 3), with NaN in gaps
    rear_count: int  # how many of the first points are the heel's

    @property
    def is_seen(self) -> Bools:
        """Whether both its ends are, so that a landing or a lift would show."""
        seen = np.isfinite(self.points[..., 0])
        parts = [part.any(axis=1) for part in np.split(seen, [self.rear_count], axis=1) if part.any()]
        return np.asarray(np.all(parts or [seen.any(axis=1)], axis=0))


def find_contacts(feet: Sequence[FootPath], up: Floats, rate: float) -> tuple[list[Contact], Floats]:
    """The contacts in order of time, and the ground's velocity `(frames, 3)`: zero, but for a belt."""
    smooth = [low_pass(foot.points, _CUTOFF, rate) if rate > 3 * _CUTOFF else foot.points for foot in feet]
    if len(smooth[0]) < 3:
        return [], np.zeros((len(smooth[0]), 3))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # of frames on which nothing is seen
        velocities = [np.gradient(points, axis=0) * rate for points in smooth]
        ground = _ground_velocity(np.hstack(smooth) @ up, np.hstack(velocities), rate)
        velocities = [each - ground[:, None] for each in velocities]
        travel = _travel_speed(np.nanmean(np.hstack(velocities), axis=1), up, rate)
        shift = np.cumsum(ground, axis=0)[:, None] / rate
        stills = [
            _still_runs(points - shift, np.nanmin(np.linalg.norm(velocity, axis=2), axis=1), travel, rate)
            for points, velocity in zip(smooth, velocities, strict=True)
        ]
        heights = [np.nanmin(each @ up - np.nanpercentile(each @ up, 5, axis=0), axis=1) for each in smooth]
    contacts = []
    for number, runs in enumerate(_on_something(stills, heights, rate)):
        # A speed needs the frames on both sides.
        seen = np.pad(feet[number].is_seen, 2)
        moves = np.linalg.norm(np.diff(feet[number].points - shift, axis=0), axis=2)
        is_pinned = np.pad((moves * rate < _PINNED).any(axis=1), (1, 0))
        for run in (_until_released(run, is_pinned, rate) for run in runs):
            first, off = (row if seen[row : row + 4].all() else None for row in (run.start, run.stop))
            contacts.append(Contact(number, first, off, run))
    return sorted(contacts, key=lambda contact: (contact.rows.start, contact.rows.stop)), ground


def _ground_velocity(heights: Floats, velocities: Floats, rate: float) -> Floats:
    """On a treadmill, or in a walk on the spot, low points all slide one way while the feet get nowhere."""
    count, length = len(heights), max(round(_BELT_SECONDS * rate), 2)
    firsts = np.unique(np.linspace(0, max(count - length, 0), math.ceil(2 * count / length), dtype=int))
    found = np.zeros((len(firsts), 3))
    for row, first in enumerate(firsts):
        height, velocity = heights[first : first + length], velocities[first : first + length]
        low = velocity[height <= np.nanpercentile(height, _LOW_PERCENTILE, axis=0)]
        belt = np.nanmedian(low, axis=0)
        scatter = np.nanmedian(np.linalg.norm(low - belt, axis=1))
        drift = np.linalg.norm(np.nanmean(velocity, axis=(0, 1)))
        if np.linalg.norm(belt) > max(_STILL / 2, 2 * scatter, 2 * drift):
            found[row] = belt
    return np.column_stack([np.interp(np.arange(count), firsts + length / 2, axis) for axis in found.T])


def _travel_speed(velocity: Floats, up: Floats, rate: float) -> Floats:
    from scipy.ndimage import uniform_filter1d

    seen, size = np.isfinite(velocity), max(round(_TRAVEL_SECONDS * rate), 1)
    total, share = (uniform_filter1d(a, size, axis=0) for a in (np.where(seen, velocity, 0), seen * 1.0))
    return np.linalg.norm(np.cross(total / np.maximum(share, 1e-6), up), axis=1)


def _still_runs(points: Floats, speed: Floats, travel: Floats, rate: float) -> list[slice]:
    is_still = speed < np.maximum(_SHARE_STILL * travel, _STILL)
    is_slow = is_still | (speed < np.clip(_SHARE_MOVING * travel, 1.5 * _STILL, _FASTEST_EDGE))
    runs: list[slice] = []
    for run in runs_of(is_slow):
        if is_still[run].sum() < _SHORTEST_STILL * rate:
            continue
        if runs:  # a twitch, a slip or a gap parts no contact
            between = points[runs[-1].stop - 1 : run.start + 1]
            if np.nanmin(np.nanmax(np.linalg.norm(between - between[0], axis=2)[1:], axis=0)) < _LEAST_STEP:
                run = slice(runs.pop().start, run.stop)
        runs.append(run)
    return runs


def _until_released(run: slice, is_pinned: Bools, rate: float) -> slice:
    """A captured foot rolls off the ground. An animated one is pinned, and is off as soon as it moves."""
    near = max(run.stop - 1 - round(_RELEASE_SECONDS * rate), run.start)
    pinned = np.flatnonzero(is_pinned[near : run.stop])
    return slice(run.start, near + int(pinned[-1]) + 1) if len(pinned) and run.stop < len(is_pinned) else run


def _on_something(stills: list[list[slice]], heights: list[Floats], rate: float) -> list[list[slice]]:
    """A foot that is still above the floor is on a stair only if for a while no lower one bears the body."""
    supports = np.full(len(heights[0]), np.inf)
    for runs, height in zip(stills, heights, strict=True):
        for run in runs:
            supports[run] = np.minimum(supports[run], np.nanmin(height[run]))

    def counts(run: slice, level: float) -> bool:
        borne = (supports[run] > level - _RAISED).sum()
        return bool(level < _RAISED or borne >= _SHORTEST_BORNE * rate)

    return [
        [run for run in runs if counts(run, np.nanmin(height[run]))]
        for runs, height in zip(stills, heights, strict=True)
    ]
