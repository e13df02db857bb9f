"""Finding what in a capture would spoil an analysis. An added T-pose is left out of every search."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Bools, Floats
from mocapstudio.model.channels import ROTATIONS
from mocapstudio.model.clip import Clip
from mocapstudio.model.t_pose import has_added_t_pose
from mocapstudio.model.units import skeleton_span

Part = Literal["rotation", "position"]

# The least that is reported: in degrees, and as a share of the skeleton's span (230 cm for an adult).
_LEAST_GLITCH: dict[Part, float] = {"rotation": 10.0, "position": 0.015}
_LEAST_JUMP: dict[Part, float] = {"rotation": 30.0, "position": 0.08}
_STANDS_OUT = 4.0  # times the motion around it
_AROUND = 5  # frames on either side
_MOST_IN_A_ROW = 3  # glitches; more are a burst or nothing
_ROUNDS = 3  # of bridging the suspects, to see those that they hid
_LONGEST_BURST = 0.13, 3  # seconds, or frames
_COMES_BACK = 0.6  # of the lesser jump: how far apart the poses on either side of a burst may be
_LEAST_FLIP = 90.0  # degrees
_SHORTEST_FREEZE = 0.5, 10  # seconds, and frames


@dataclass(frozen=True)
class Lurch:
    """A joint's sudden move. `size` is in degrees for a rotation, and in file units for a position."""

    joint: str
    frame: int
    part: Part
    size: float


@dataclass(frozen=True)
class Burst:
    """A glitch of several frames, from `start` to `end`: a jump away, and soon another back."""

    joint: str
    part: Part
    start: int
    end: int


@dataclass(frozen=True)
class EulerFlip:
    """From the frame before to `frame`, an angle leaps and the joint does not. A wrap is by whole turns."""

    joint: str
    frame: int
    kind: Literal["wrap", "flip"]


@dataclass(frozen=True)
class Freeze:
    """A channel that has one value from frame `start` to `end`."""

    joint: str
    channel: str
    start: int
    end: int


@dataclass(frozen=True)
class Faults:
    t_pose: bool
    glitches: list[Lurch]  # one frame out of line; the largest first
    jumps: list[Lurch]  # a sudden step that does not come back at once; the largest first
    bursts: list[Burst]  # each between two of `jumps`
    euler_flips: list[EulerFlip]
    frozen_channels: list[Freeze]
    duplicate_frames: list[int]  # each the same as the frame before


def find_faults(clip: Clip) -> Faults:
    t_pose = has_added_t_pose(clip)
    first = int(t_pose)
    clip = clip.at(slice(first, None))
    is_duplicate = (clip.coordinates[1:] == clip.coordinates[:-1]).all(axis=1)
    glitches: list[Lurch] = []
    jumps: list[Lurch] = []
    bursts: list[Burst] = []
    with np.errstate(all="ignore"):
        span = skeleton_span(clip)
        for node, part, values in _moving_parts(clip):
            found = joint_faults(clip.skeleton.names[node], part, values, first, clip.frame_time, span)
            glitches, jumps, bursts = glitches + found[0], jumps + found[1], bursts + found[2]
        flips = sorted(_euler_flips(clip, first), key=lambda flip: flip.frame)

    def largest_first(lurches: list[Lurch]) -> list[Lurch]:
        return sorted(
            lurches, key=lambda it: it.size / (1 if it.part == "rotation" else span / 180), reverse=True
        )

    return Faults(
        t_pose,
        largest_first(glitches),
        largest_first(jumps),
        sorted(bursts, key=lambda burst: burst.start),
        flips,
        list(_freezes(clip, first, is_duplicate)),
        (np.flatnonzero(is_duplicate) + first + 1).tolist(),
    )


def joint_faults(
    joint: str, part: Part, values: Floats, first: int, frame_time: float, span: float
) -> tuple[list[Lurch], list[Lurch], list[Burst]]:
    """The glitches, jumps and bursts in one part's `values`, which start on frame `first`."""
    scale = 1.0 if part == "rotation" else span or np.inf
    spikes, steps = _lurches(values, _LEAST_GLITCH[part] * scale, _LEAST_JUMP[part] * scale)
    glitches, jumps = (
        [Lurch(joint, first + f, part, float(sizes[f])) for f in np.flatnonzero(sizes).tolist()]
        for sizes in (spikes, steps)
    )
    runs = _bursts(values, steps, max(_LONGEST_BURST[0] / frame_time, _LONGEST_BURST[1]))
    return glitches, jumps, [Burst(joint, part, first + start, first + stop - 1) for start, stop in runs]


def _moving_parts(clip: Clip) -> Iterator[tuple[int, Part, Floats]]:
    if clip.frame_count >= 4:
        for node, joint in enumerate(clip.skeleton.joints):
            if any(channel.turns for channel in joint.channels):
                yield node, "rotation", clip.rotations[:, node]
            if any(channel.moves for channel in joint.channels):
                yield node, "position", clip.translations[:, node]


def _moves(start: Floats, end: Floats) -> Floats:
    """Vectors from poses to poses: differences of positions, or rotation vectors in degrees."""
    if start.shape[-1] == 3:
        return end - start
    return np.degrees(
        quaternions.to_rotation_vectors(quaternions.multiply(end, quaternions.conjugate(start)))
    )


def _length(vectors: Floats) -> Floats:
    return np.linalg.norm(vectors, axis=-1)


def _lurches(values: Floats, least_glitch: float, least_jump: float) -> tuple[Floats, Floats]:
    """On each frame, the size of its glitch and of the jump onto it, or zero."""
    glitches, jumps = np.zeros((2, len(values)))
    speeds = _length(_moves(values[:-1], values[1:]))
    if not (speeds > least_glitch).any():
        return glitches, jumps
    beside = np.pad(speeds, 1)
    usual = np.maximum(np.maximum(beside[:-2], beside[2:]), _usual(speeds))
    is_jump = (speeds > np.maximum(least_jump, _STANDS_OUT * usual)) & np.isfinite(speeds)
    jumps[1:] = np.where(is_jump, speeds, 0)

    # Glitches close together would pass for rough motion, so roughness is also measured with all suspects
    # bridged. That flatters motion that really is rough, so a small suspect must then stand out further.
    suspects, calm = _suspects(values, least_glitch, least_jump)
    rough, bridged = (_usual(_length(np.diff(_moves(v[:-1], v[1:]), axis=0)) / 2) for v in (values, calm))
    for start, sizes in suspects:
        stop = start + len(sizes)
        is_burst = len(sizes) > 1 and jumps[start] and jumps[stop]
        own, doubt = slice(start - 1, stop - 1), 1.0 if sizes.max() > least_jump else _STANDS_OUT
        if not is_burst and sizes.min() > _STANDS_OUT * min(rough[own].max(), doubt * bridged[own].max()):
            glitches[start:stop] = sizes
    jumps[1:][glitches[:-1] + glitches[1:] > 0] = 0
    return glitches, jumps


def _suspects(
    values: Floats, least_glitch: float, least_jump: float
) -> tuple[list[tuple[int, Floats]], Floats]:
    """The first frame and the sizes of each run that is out of line; and the values with those bridged."""
    calm, is_taken = values.copy(), np.zeros(len(values), bool)
    found: list[tuple[int, Floats]] = []
    for _ in range(_ROUNDS):
        before = len(found)
        for count in range(_MOST_IN_A_ROW, 0, -1):
            least = least_jump if count > 1 or before else least_glitch
            for start, sizes, way in _out_of_line(calm, count, least_glitch):
                if sizes.max() > least and not is_taken[start - 1 : start + count + 1].any():
                    calm[start : start + count], is_taken[start : start + count] = way, True
                    found.append((start, sizes))
        if len(found) == before:
            break
    return found, calm


def _out_of_line(values: Floats, count: int, least: float) -> Iterator[tuple[int, Floats, Floats]]:
    """Runs of `count` frames far from the way between their neighbours, if that fits the motion beside.

    Each has its first frame, its frames' distances from the way, and the way. One frame needs a fit on one
    side; more need it on both, and for two steps on one, as a fast shake is otherwise much alike.
    """
    steps = _moves(values[:-1], values[1:])
    starts = 1 + np.flatnonzero(_length(steps[: max(len(steps) - count, 0)]) > least / 2)
    first, last = values[starts - 1], values[starts + count]
    across = _moves(first, last) / (count + 1)
    shares = np.arange(1, count + 1)[:, None, None] / (count + 1)
    if values.shape[-1] == 3:
        ways = first + shares * (last - first)
    else:
        turns = quaternions.from_rotation_vectors(np.radians(shares * across * (count + 1)))
        ways = quaternions.multiply(turns, first)
    sizes = _length(_moves(ways, values[starts + np.arange(count)[:, None]]))
    padded = np.pad(steps, ((2, 2), (0, 0)), constant_values=np.inf)
    near, far = (_length(padded[starts + np.array([[-n], [count + 2 + n]])] - across) for n in (0, 1))
    misfit = near.min(axis=0) if count == 1 else np.maximum(near.max(axis=0), far.min(axis=0))
    away = sizes.min(axis=0)
    is_out = (away > np.maximum(least, _STANDS_OUT * misfit)) & (away > _length(across))
    for n in np.flatnonzero(is_out & np.isfinite(sizes).all(axis=0)).tolist():
        yield int(starts[n]), sizes[:, n], ways[:, n]


def _bursts(values: Floats, jumps: Floats, longest: float) -> Iterator[tuple[int, int]]:
    """The frames of a jump and of the next, where that soon undoes it."""
    taken = 0
    for start, stop in itertools.pairwise(np.flatnonzero(jumps).tolist()):
        if start > taken and stop - start <= longest and not np.isnan(values[start:stop]).any():
            apart = np.linalg.norm(_moves(values[start - 1], values[stop]))
            if apart < _COMES_BACK * min(jumps[start], jumps[stop]):
                yield start, (taken := stop)


def _usual(values: Floats) -> Floats:
    """The median around each value. A clip too short to have a usual value gets zeros."""
    if len(values) <= 2 * _AROUND:
        return np.zeros_like(values)
    # Not SciPy's median filter, whose import would take longer than a comparison that asks for this.
    windows = np.lib.stride_tricks.sliding_window_view(np.nan_to_num(values, posinf=np.inf), 2 * _AROUND + 1)
    return np.pad(np.sort(windows)[:, _AROUND], _AROUND, mode="edge")


def _euler_flips(clip: Clip, first: int) -> Iterator[EulerFlip]:
    skeleton = clip.skeleton
    for node, joint in enumerate(skeleton.joints):
        if columns := [skeleton.column_of[node, c] for c in joint.channels if c in ROTATIONS]:
            steps = np.diff(clip.coordinates[:, columns], axis=0)
            leaps = np.abs(steps).max(axis=1)
            frames = np.flatnonzero(leaps > _LEAST_FLIP)
            turned = np.degrees(
                quaternions.angle_between(*(clip.rotations[frames + n, node] for n in (0, 1)))
            )
            for frame in frames[3 * turned < leaps[frames]].tolist():
                is_wrap = np.abs((steps[frame] + 180) % 360 - 180).max() <= _LEAST_FLIP
                yield EulerFlip(joint.name, first + frame + 1, "wrap" if is_wrap else "flip")


def _freezes(clip: Clip, first: int, is_duplicate: Bools) -> Iterator[Freeze]:
    """Duplicate frames do not count toward a freeze, since they are reported on their own."""
    if is_duplicate.all():
        return
    skeleton, last = clip.skeleton, clip.frame_count - 1
    shortest = max(_SHORTEST_FREEZE[0] / clip.frame_time, _SHORTEST_FREEZE[1]) - 1
    moves_before = np.concatenate([[0], np.cumsum(~is_duplicate)])
    for column, (node, channel) in enumerate(skeleton.columns):
        values = clip.coordinates[:, column]
        changes = np.flatnonzero(values[1:] != values[:-1])
        starts, ends = np.append(0, changes + 1), np.append(changes, last)
        if len(changes):
            # A joint may rest at zero, and an angle that barely moves repeats by rounding.
            is_frozen = (moves_before[ends] - moves_before[starts] >= shortest) & (values[starts] != 0)
            is_frozen &= not channel.turns or values.max() > values.min() + 1
        else:  # a bone's length and scale are meant to stay as they are
            is_frozen = np.array([channel.turns or (channel.moves and skeleton.parents[node] < 0)])
        for start, end in zip(starts[is_frozen].tolist(), ends[is_frozen].tolist(), strict=True):
            yield Freeze(skeleton.names[node], channel.value, first + start, first + end)
