"""The frames of an animation. glTF has no frame rate, so it is found from the times of the keys."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mocapstudio.maths.arrays import Floats

_NTSC = tuple(rate * 1000 / 1001 for rate in (24, 30, 60, 120, 240))
_COMMON = (24, 25, 30, 48, 50, 60, 72, 90, 100, 120, *_NTSC, 200, 240)
_FASTEST = 2000  # frames a second
_FEW = 12  # keys that are fewer than this, and fewer than this a second, are poses and not frames
_MOST_PARTS = 12  # into which the shortest gap is cut in search of a grid
_STRAYS_ONE_IN = 20  # so few keys between the frames do not multiply the rate
_PACKED_FRAMES = 2e-3  # how far from its frame our own compression may put a key
_PACKING_ERROR, _ROUNDING_ERROR = 5e-5, 7e-4  # seconds: of compressed times, and of whole milliseconds


class Grid(NamedTuple):
    start: float  # seconds, of frame 0
    frame_time: float
    frame_count: int
    slack: float  # seconds: a key this near to a frame is on it
    holds_keys: bool = True

    def frames(self, seconds: Floats, snap: bool = True) -> Floats:
        frames = (seconds - self.start) / self.frame_time
        whole = np.rint(frames)
        return (
            np.where(np.abs(frames - whole) * self.frame_time <= self.slack, whole, frames)
            if snap
            else frames
        )


def time_noise(seconds: Floats) -> float:
    """Two steps of a float32."""
    return 2.4e-7 * float(np.abs(seconds).max())


def grid_of(tracks: Sequence[Floats], rate: float | None = None, stated: float | None = None) -> Grid:
    """The coarsest frames that all these key times lie on, or those at `rate`. The first key is frame 0.

    A rate that the file has `stated` holds if the keys lie on its frames, or halfway between them.
    """
    times = np.unique(np.concatenate(tracks))
    noise = time_noise(times)
    start, times = float(times[0]), times[np.append(True, np.diff(times) > noise)] - times[0]

    def grid(rate: float, error: float, holds_keys: bool = True) -> Grid:
        slack = min(noise + error, 0.25 / rate)
        return Grid(start, 1 / rate, max(math.ceil((times[-1] - slack) * rate), 0) + 1, slack, holds_keys)

    def lie_on(rate: float, error: float) -> bool:
        off = np.abs(times * rate - np.rint(times * rate)).max()
        return bool(off <= min((noise + error) * rate, 0.25 if noise > error else 0.1))

    if not rate and stated and 1e-9 <= stated <= 1e9 and lie_on(2 * stated, _PACKED_FRAMES / stated):
        rate = stated
    if rate or len(times) == 1:
        return grid(rate or 30, _PACKED_FRAMES / (rate or 30))
    for error, rates in (
        (0.0, _likely(times, noise)),
        (_PACKING_ERROR, _likely(times, noise + _PACKING_ERROR)),
        (0.0, _by_shortest_gap(times, noise, range(2, _MOST_PARTS + 1), 480)),
        (_ROUNDING_ERROR, _likely(times, noise + _ROUNDING_ERROR) if len(times) >= _FEW else ()),
    ):
        for tried in rates:
            if lie_on(tried, error):
                if usual := _rate_but_for_strays(times, noise + error, tried):
                    return grid(usual, error, holds_keys=False)
                is_full = round(times[-1] * tried) == len(times) - 1 and max(tried, len(times)) >= _FEW
                return grid(tried if is_full else _lively(tried), error)
    gap = min(
        float(np.median(np.diff(track))) for track in [*tracks, np.array([0, 1 / 30])] if track[1:].size
    )
    return grid(round(1 / max(gap, 1 / 240)), 0.0, holds_keys=False)


def _rate_but_for_strays(times: Floats, slack: float, fine: float) -> float | None:
    """A common rate that is far below `fine`, if nearly all its frames have keys and few keys are off it."""
    for rate in _COMMON:
        if len(times) >= _STRAYS_ONE_IN and 2.5 * rate < fine:
            on = np.count_nonzero(np.abs(times - np.rint(times * rate) / rate) <= slack)
            if max(len(times), times[-1] * rate) - on <= len(times) / _STRAYS_ONE_IN:
                return rate
    return None


def _likely(times: Floats, slack: float) -> Iterator[float]:
    yield from _by_shortest_gap(times, slack, range(1, 2), _FASTEST)
    yield from _COMMON


def _by_shortest_gap(times: Floats, slack: float, parts: range, fastest: float) -> Iterator[float]:
    gaps = np.diff(times)
    shortest = gaps[gaps < 1.1 * gaps.min()].mean()  # the mean has less rounding error than any one
    for count in parts:
        if count <= 1.01 * fastest * shortest:
            rate = float(np.rint(gaps * count / shortest).sum() / times[-1])
            # A rate is whole, or video's, if the keys allow that.
            near = (r for r in (round(rate), *_NTSC) if r and abs(r / rate - 1) * times[-1] <= slack)
            yield next(near, rate)


def _lively(rate: float) -> float:
    """Sparse keys have motion between them, so their grid is refined to a rate that shows it."""
    if rate > 23.9:
        return rate
    multiples = (
        common for common in _COMMON if abs(common / rate - round(common / rate)) < 1e-6 * common / rate
    )
    return next(multiples, rate * math.ceil(24 / rate))
