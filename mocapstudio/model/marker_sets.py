"""Markers as free points, and the gaps in which they were not seen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mocapstudio.maths.arrays import Bools, Floats, Ints, runs_of
from mocapstudio.model.channels import POSITIONS
from mocapstudio.model.clip import Clip
from mocapstudio.model.coordinates import Transforms
from mocapstudio.model.skeleton import Joint, Skeleton
from mocapstudio.problems import counted, warn

_STRAY = 3.0  # times as far from the middle as most markers are


class Gap(NamedTuple):
    marker: str
    start: int
    end: int


def marker_clip(names: Sequence[str], frame_time: float, positions: Floats, up: str | None = None) -> Clip:
    """From `(frames, markers, 3)`. A point with any NaN is a gap. The rest pose is the fullest frame's."""
    gaps = np.isnan(positions.sum(axis=-1))
    positions = np.where(gaps[..., None], np.nan, positions)
    rest = np.zeros((len(names), 3))
    if len(positions):
        rest = _bridged(positions, np.arange(len(positions)))[gaps.sum(axis=1).argmin()]
    joints = (Joint(node, name, -1, tuple(rest[node].tolist()), POSITIONS) for node, name in enumerate(names))
    coordinates = positions.reshape(len(positions), 3 * len(names))
    return Clip.from_coordinates(Skeleton(tuple(joints), up, is_marker_set=True), frame_time, coordinates)


def _bridged(positions: Floats, times: Floats | Ints) -> Floats:
    seen, out = ~np.isnan(positions[..., 0]), positions.copy()
    for marker in np.flatnonzero(seen.any(axis=0) & ~seen.all(axis=0)):
        known = seen[:, marker]
        for axis in range(3):
            out[~known, marker, axis] = np.interp(times[~known], times[known], out[known, marker, axis])
    if (never := ~seen.any(axis=0)).any():  # among the others, where it disturbs no size or framing
        out[:, never] = 0.0 if never.all() else out[:, ~never].mean(axis=1, keepdims=True)
    return out


def _with_positions(clip: Clip, positions: Floats) -> Clip:
    made = Clip.from_coordinates(
        clip.skeleton, clip.frame_time, positions.reshape(len(positions), 3 * len(clip.skeleton))
    )
    made.origin = clip.origin
    return made


def bridged(clip: Clip, times: Floats | Ints | None = None) -> Clip:
    """`clip` with a straight line across each gap. `times` are those of its frames, if uneven."""
    if clip.gaps is None:
        return clip
    times = np.arange(clip.frame_count) if times is None else times
    return _with_positions(clip, _bridged(clip.translations, times))


def bridged_for(clip: Clip, what: str) -> Clip:
    """`bridged`, with a warning that `what` can have no gaps."""
    if (gaps := clip.gaps) is not None:
        missing = counted(int(gaps.sum()), "missing position")
        never = "; a marker that is never seen is put among the others" * bool(gaps.all(axis=0).any())
        warn(f"{what} can have no gaps, so {missing} are made up, on straight lines{never}")
    return bridged(clip)


def gathered(clip: Clip) -> Clip:
    """For judging a figure's size and place: unseen and stray markers are put among the others.

    Labs store force plates, axes and other points far from the subject as markers.
    """
    if not clip.skeleton.is_marker_set or not clip.frame_count:
        return clip
    positions = clip.translations
    is_empty = np.isnan(positions[..., 0]).all(axis=1)
    some = positions[~is_empty]
    middles = np.full((len(positions), 1, 3), np.nan)
    middles[~is_empty] = np.nanmedian(some, axis=1, keepdims=True)
    middles = _bridged(middles, np.arange(len(middles)))
    distances = np.linalg.norm(positions - middles, axis=-1)
    reach = _STRAY * np.nanpercentile(distances, 70) if len(some) else 0.0
    return _with_positions(clip, np.where((distances <= reach)[..., None], positions, middles))


def blanked(clip: Clip, gaps: Bools | None) -> Clip:
    """`clip` with these gaps too."""
    if gaps is None or not gaps.any():
        return clip
    translations = np.where(gaps[..., None], np.nan, clip.translations)
    return Clip.from_transforms(
        clip.skeleton, clip.frame_time, Transforms(clip.rotations, translations, None)
    )


def unkeyed(key_gaps: Bools | None, keys: Ints, frames: Ints) -> Bools | None:
    """`(frames, markers)`: where a marker is missing from the key on either side, so nothing can be made."""
    if key_gaps is None:
        return None
    before, after = keys.searchsorted(frames, "right") - 1, keys.searchsorted(frames)
    is_inside = (before >= 0) & (after < len(keys))
    return (key_gaps[before] | key_gaps[np.minimum(after, len(keys) - 1)]) & is_inside[:, None]


def find_gaps(clip: Clip) -> list[Gap]:
    """The longest first."""
    if (gaps := clip.gaps) is None:
        return []
    names = clip.skeleton.names
    found = [Gap(names[n], run.start, run.stop - 1) for n in range(len(names)) for run in runs_of(gaps[:, n])]
    return sorted(found, key=lambda gap: gap.start - gap.end)
