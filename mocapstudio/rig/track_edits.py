"""Changes to the keys of one scalar track. Its curve, and whatever else it carries, is kept."""

from dataclasses import replace

import numpy as np

from mocapstudio.model.animation import Track


def with_key(track: Track, frame: float, value: float) -> Track:
    """A key added or replaced. On a track with tangents, a new key slopes as its neighbours do."""
    if frame in track.times:
        return replace(track, values=np.where(track.times[:, None] == frame, value, track.values))
    at = int(np.searchsorted(track.times, frame))
    times, values = np.insert(track.times, at, frame), np.insert(track.values, at, value, axis=0)
    tangents = track.tangents
    if tangents is not None:
        tangents = np.insert(tangents, at, np.gradient(values[:, 0], times)[at], axis=0)
    return replace(track, times=times, values=values, tangents=tangents)


def without_key(track: Track, frame: float) -> Track | None:
    """None when that was its only key."""
    kept = track.times != frame
    tangents = None if track.tangents is None else track.tangents[kept]
    return (
        replace(track, times=track.times[kept], values=track.values[kept], tangents=tangents)
        if kept.any()
        else None
    )


def with_key_moved(track: Track, frame: float, to: float) -> Track:
    times = np.where(track.times == frame, to, track.times)
    order = np.argsort(times)
    tangents = None if track.tangents is None else track.tangents[order]
    return replace(track, times=times[order], values=track.values[order], tangents=tangents)
