"""Which frames a still or a strobe shows. Methods agree on a key, so these lie between keys."""

import numpy as np

from mocapstudio.comparison.live import score_live
from mocapstudio.document.document import Document
from mocapstudio.maths.arrays import Floats, Ints
from mocapstudio.problems import UsageError, counted, quoted, warn
from mocapstudio.rendering.preparing import Prepared

_MOST_SAMPLES = 400  # few enough that a capture's jitter does not count as travel
_SHARE_OF_TIME = 0.15  # so that a long pause still gets a pose


def shown_range(document: Document) -> tuple[int, int]:
    """The part of the range that every prediction covers. Elsewhere one is a copy of the original."""
    firsts, lasts = zip(
        (document.start, document.end), *(x.covers for x in document.predictions), strict=True
    )
    if max(firsts) > min(lasts):
        raise UsageError("no frame of the range is covered by every prediction")
    return max(firsts), min(lasts)


def warn_if_uncovered(document: Document, frame: int) -> None:
    for made in document.predictions:
        first, last = made.covers
        if not first <= frame <= last:
            warn(
                f"{quoted(made.label)} covers frames {first} to {last}, so on {frame} the original stands in"
            )


def worst_frame(prepared: Prepared) -> int:
    """Where a joint of any method or prediction is furthest from the original's, as `compare` finds it."""
    document, (first, last) = prepared.document, shown_range(prepared.document)
    unscored = {made.label: made.motion(document) for made in document.predictions}
    unscored = {label: motion for label, motion in unscored.items() if label not in prepared.errors}
    scores = {
        **prepared.errors,
        **score_live(document.clip, unscored, np.arange(first, last + 1), document.unit),
    }
    peaks = [
        (error, -frame)
        for score in scores.values()
        for frame, error in zip(score.frames.tolist(), score.frame_maxima.tolist(), strict=True)
        if first <= frame <= last
    ]
    if not peaks:
        raise UsageError(
            "there is no worst frame, since nothing is compared with the original: that needs a prediction, "
            "or methods and frames between their keys (--every chooses the keys)"
        )
    return -max(peaks)[1]


def along_the_motion(document: Document, count: int, including: int | None = None) -> list[int]:
    """`count` frames with about as much movement from each to the next. One alone is at the middle."""
    first, last = shown_range(document)
    if count > last - first + 1:
        raise UsageError(
            f"a strobe of {count} poses needs as many frames, and {first} to {last} is only "
            f"{counted(last - first + 1, 'frame')}"
        )
    free = np.arange(first, last + 1)
    wanted = _evenly_moved(document, first, last, np.linspace(0, 1, count) if count > 1 else np.array([0.5]))
    if len(between := np.intersect1d(free, document.scored_frames)) >= count:
        free, wanted = between, _toward_mid_gap(wanted, np.array(document.keys), (last - first) / count / 4)
    # The nearest free frames, each after the one before.
    places = np.abs(free - wanted[:, None]).argmin(axis=1) - np.arange(count)
    frames: list[int] = free[
        np.minimum(np.maximum.accumulate(places), len(free) - count) + np.arange(count)
    ].tolist()
    if including is not None:
        frames[int(np.abs(np.array(frames) - including).argmin())] = including
    return frames


def _evenly_moved(document: Document, first: int, last: int, shares: Floats) -> Floats:
    frames = np.unique(np.linspace(first, last, _MOST_SAMPLES).round().astype(np.int64))
    steps = np.diff(document.dressed(document.original).at(frames).positions(), axis=0)
    moved = np.cumsum([0.0, *np.nansum(np.linalg.norm(steps, axis=-1), axis=1)])
    done = moved / (moved[-1] or 1.0) + _SHARE_OF_TIME * np.linspace(0, 1, len(frames))
    return np.interp(shares * done[-1], done, frames)


def _toward_mid_gap(frames: Floats, keys: Ints, most: float) -> Floats:
    """Methods differ most half way between two keys."""
    middles = ((keys[1:] + keys[:-1]) / 2)[np.diff(keys) > 1]
    if not len(middles):
        return frames
    nearest = middles[np.abs(middles - frames[:, None]).argmin(axis=1)]
    return nearest if len(frames) == 1 else frames + np.clip(nearest - frames, -most, most)
