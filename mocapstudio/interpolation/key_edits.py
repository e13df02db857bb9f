"""Inserting, moving, deleting and stretching keys, for figures, props and the graph editor alike.

Each edit returns a new track, with its curve, its wrap and the other keys' tangents kept. What a user may
not do, such as put two keys on one frame, the caller refuses in its own words.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from mocapstudio.maths.arrays import Floats, Ints
from mocapstudio.model.animation import Track


def key_times(tracks: Iterable[Track]) -> list[float]:
    """The frames on which any of the tracks has a key, in order."""
    return sorted({time for track in tracks for time in track.times.tolist()})


def with_track(tracks: Iterable[Track], track: Track) -> tuple[Track, ...]:
    """`tracks` with `track` in place of the one for the same joint and target, or added."""
    return tuple({(each.joint, each.target): each for each in (*tracks, track)}.values())


def with_key(track: Track, frame: float, value: ArrayLike, slope: Floats | None = None) -> Track:
    """A key added or replaced. Where there are tangents, a new key has `slope`, or else its neighbours'."""
    if frame in track.times:
        return replace(track, values=np.where(track.times[:, None] == frame, value, track.values))
    at, tangents = int(track.times.searchsorted(frame)), track.tangents
    times, values = np.insert(track.times, at, frame), np.insert(track.values, at, value, axis=0)
    if tangents is not None:
        slope = np.gradient(values, times, axis=0)[at] if slope is None else slope
        tangents = np.insert(tangents, at, slope, axis=0)
    return replace(track, times=times, values=values, tangents=tangents)


def without_keys(track: Track, frames: ArrayLike) -> Track | None:
    """None when no key is left."""
    kept = np.flatnonzero(~np.isin(track.times, frames))
    return _picked(track, track.times, kept) if len(kept) else None


def with_key_moved(track: Track, frame: float, to: float) -> Track:
    """The key on `frame`, if there is one, may pass others."""
    return retimed(track, np.where(track.times == frame, to, track.times))


def retimed(track: Track, times: Floats, stretch: float = 1.0) -> Track:
    """Each key at its new time. Where time is made `stretch` times as long, slopes flatten to match."""
    return _picked(track, times, times.argsort(), stretch)


def _picked(track: Track, times: Floats, keys: Ints, stretch: float = 1.0) -> Track:
    tangents = None if track.tangents is None else track.tangents[keys] / stretch
    return replace(track, times=times[keys], values=track.values[keys], tangents=tangents)
