"""A figure's keys and timing, to and from the form that a document saves."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from mocapstudio.document.tracks import SavedTrack, restored_animation, saved_tracks
from mocapstudio.document.viewing import Saved
from mocapstudio.interpolation.methods import DEFAULT_METHOD
from mocapstudio.problems import UsageError, quoted
from mocapstudio.rig.arguments import LARGEST
from mocapstudio.rig.figure import Figure
from mocapstudio.rig.performance import MOST_FRAMES, RATES, Performance


class SavedPerformance(Saved, frozen=True):
    frames: Annotated[int, Meta(ge=1, le=MOST_FRAMES)]
    fps: Annotated[float, Meta(ge=RATES[0], le=RATES[1])] = 24.0
    method: str | None = DEFAULT_METHOD
    tracks: tuple[SavedTrack, ...] = ()


def saved_performance(performance: Performance, figure: Figure) -> SavedPerformance:
    own = performance.follow(figure).set_method(None)
    tracks = saved_tracks(own.animation(figure)) if own.tracks else []
    return SavedPerformance(own.frame_count, own.fps, performance.method, tuple(tracks))


def restored_performance(saved: SavedPerformance, figure: Figure) -> Performance:
    """Raises `UsageError` if the keys do not fit `figure`, for the caller to say which file it was."""
    if not saved.tracks:
        return Performance(saved.frames, saved.fps, saved.method).follow(figure)
    for track in saved.tracks:
        slopes = [slope for key in track.tangents or () for slope in key]
        if any(np.abs(row).max(initial=0) > LARGEST for row in (*track.values, *slopes)):
            raise UsageError(f"a key of link {quoted(track.joint)} is beyond ±{LARGEST:g}")
    try:
        animation = restored_animation(list(saved.tracks), figure.skeleton, 1 / saved.fps, saved.frames)
    except TypeError:
        raise UsageError("a track has an option that its curve does not take") from None
    return Performance(saved.frames, saved.fps, saved.method, animation.tracks, figure.skeleton)
