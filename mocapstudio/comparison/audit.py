"""Signs that a plugin or a prediction did not work from its keys: it misses them, or it knows too much.

To be exact is no proof of a leak, since on still or evenly moving frames a plain curve is exact too. So a
frame counts as copied only if every classical method, given the same keys, is far worse on it.
"""

from collections.abc import Iterator

import numpy as np
from msgspec import structs

from mocapstudio.comparison.metrics import Measurements
from mocapstudio.comparison.windows import Windows
from mocapstudio.interpolation.choices import Choice
from mocapstudio.interpolation.keying import KeyedMotion
from mocapstudio.interpolation.methods import BUILT_IN, METHODS, Learned
from mocapstudio.maths.arrays import Bools, Floats, in_chunks
from mocapstudio.model.clip import Clip
from mocapstudio.model.units import skeleton_span

PARTS = "rotations", "translations"
# No part of a caution, since those stand in a paper's caption.
WHY_KEYS_ARE_MISSED = (
    "a model that should meet its keys may have other frames, another unit, or wxyz for xyzw"
)

_ON_A_KEY = 1e-4  # of the figure's size: files round their numbers, and models work in float32
# Errors are distances between unit quaternions, or between translations in bones of a tenth of that size.
_BONE = 0.1
_TEXT_ROUNDING = 1e-3  # quaternions with three decimals, or float16
_FLOAT_ROUNDING = 3e-6
_SOURCE_ROUNDING = 2e-4  # a method this near is exact, on a clip whose degrees have two decimals
_FAR_WORSE = 10  # times
_LEAST_SHARE = 0.02  # of the hidden frames, for a leak of only some; fewer could be chance


def key_tolerance(clip: Clip) -> float:
    """How far from a key, in file units, a motion may pass and still be on it."""
    return _ON_A_KEY * skeleton_span(clip) + 1e-9


def leak_warning(name: str, parts: set[str], where: str) -> str:
    what = " and ".join(part for part in PARTS if part in parts)
    return (
        f"{name} has the original's {what} on {where}, where no built-in method comes near: "
        "it seems to have seen the hidden frames, so its score means nothing"
    )


def missed_keys_warning(name: str, distance: float, unit: str, where: str = "") -> str:
    return f"{name} misses its keys by up to {distance:.3g} {'cm' if unit == 'cm' else 'file units'}{where}"


class Audit:
    """Of one motion. `add` takes the hidden frames in order, and `checked` gives the verdict."""

    def __init__(self, clip: Clip, windows: Windows, has_own_translations: bool) -> None:
        self._clip, self._windows, self._parts = clip, windows, len(PARTS) if has_own_translations else 1
        self._bone = _BONE * skeleton_span(clip) or 1.0
        self._errors: list[Floats] = []
        self._off_keys = 0.0

    def add(self, truth: Clip, made: Clip, hidden: Bools) -> None:
        self._errors.append(self._apart(truth, made)[:, hidden])

    def add_keys(self, truth: Floats, made: Floats) -> None:
        """The world positions on keys that the tally does not see."""
        distances = np.linalg.norm(truth - made, axis=-1)
        self._off_keys = float(np.fmax.reduce(distances, axis=None, initial=self._off_keys))

    def checked(self, scores: Measurements, scale: float) -> Measurements:
        off_keys = max(scores.worst_on_keys, self._off_keys * scale)
        return structs.replace(
            scores,
            worst_on_keys=off_keys,
            misses_keys=off_keys > key_tolerance(self._clip) * scale,
            leaked=self._leaked(),
        )

    def _apart(self, truth: Clip, made: Clip) -> Floats:
        """`(parts, frames)`: the error of the worst node. A marker that is not seen has none."""
        dots = np.abs(np.einsum("fnc,fnc->fn", truth.rotations, made.rotations)).min(axis=1)
        moved = truth.translations - made.translations
        squares = np.fmax.reduce(np.einsum("fnc,fnc->fn", moved, moved), axis=1, initial=0.0)
        return np.sqrt([np.maximum(2 - 2 * dots, 0), squares / self._bone**2])[: self._parts]

    def _leaked(self) -> dict[str, int]:
        own = np.concatenate(self._errors, axis=1)
        best, others = np.full(own.shape, np.inf), self._classical_errors()
        while True:  # an honest motion is cleared before any method has run
            counts = zip(PARTS, map(_copied_frames, own, best), strict=False)
            leaked = {part: count for part, count in counts if count}
            if not leaked or (errors := next(others, None)) is None:
                return leaked
            best = np.fmin(best, errors)

    def _classical_errors(self) -> Iterator[Floats]:
        clip, windows = self._clip, self._windows
        for name in sorted(BUILT_IN, key=lambda name: (name != "quat-slerp", name)):
            if not isinstance(method := METHODS[name], Learned):
                errors = []
                for window in windows.cut(clip):
                    motion = KeyedMotion(window, windows.keys, Choice(method))
                    for frames in in_chunks(windows.hidden, len(clip.skeleton)):
                        errors.append(self._apart(window.at(frames), motion.at(frames)))
                yield np.concatenate(errors, axis=1)


def _copied_frames(own: Floats, best: Floats) -> int:
    """How many frames are the original's, from a motion's errors and the least of the classical methods'."""
    is_hard = best > _SOURCE_ROUNDING
    if own.max() <= _TEXT_ROUNDING and is_hard.any() and best.sum() > _FAR_WORSE * own.sum():
        return len(own)
    exact = int((is_hard & (own <= _FLOAT_ROUNDING)).sum())
    return exact if exact >= max(_LEAST_SHARE * len(own), 2) else 0
