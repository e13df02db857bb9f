"""Reduction to whole poses taken from the capture, for any interpolator.

A spline's span depends on keys beyond its own two, so there is no shortest path to find. Its keys start from
slerp's and are improved by local edits, many far-apart ones being tried in each pass over the clip.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from mocapstudio.interpolation.choices import Choice
from mocapstudio.interpolation.keying import animate
from mocapstudio.interpolation.sampling import Sampler
from mocapstudio.maths.arrays import Bools, Floats, Ints
from mocapstudio.model.animation import Animation
from mocapstudio.problems import Tick, silent, within
from mocapstudio.reduction.bounds import Deviation, Judge, allowance
from mocapstudio.reduction.shortest_path import slerp_keys

_SLERPS = ("slerp", "expmap-slerp")
_STRIDE = 4  # keys from one edit to the next that is tried with it
_SHIFTS = (1 / 8, 1 / 4, 1 / 16)  # of a span, round by round
_NEIGHBOURS = 4  # frames on each side whose keys can steady a spline between two adjacent keys
_STRAIN_POWER = 6  # a sum of errors to this power is led by the worst, but still feels the others
_LOOSER_START = 1.5  # times the bounds, for a cubic's first keys


class Posed(NamedTuple):
    keys: Ints
    animation: Animation
    deviation: Deviation


def is_slerp(choice: Choice) -> bool:
    return choice.method.rotation_curve in _SLERPS


def reduce_poses(
    judge: Judge, choice: Choice, room: Floats, pinned: Bools, is_exported: bool, tick: Tick
) -> Posed:
    """Keys that use `room` times the bounds on each sample, as far as the method can on whole frames.

    Slerp keys that are exported hold under nlerp too, which is how some programs play them.
    """
    search = _Search(judge, choice, room, pinned)
    if is_slerp(choice):
        keys = slerp_keys(judge, room, pinned, is_exported, within(tick, 0, 0.9))
        return search.repaired(keys, within(tick, 0.9, 1))
    looseness = 1.0 if choice.method.value_curve == "linear" else _LOOSER_START
    keys = slerp_keys(judge, room * looseness, pinned, False, within(tick, 0, 0.1))
    best = search.repaired(keys, within(tick, 0.1, 0.2))
    keys = search.improved(best, within(tick, 0.2, 0.9))
    last = search.repaired(keys, within(tick, 0.9, 1))
    return last if len(last.keys) <= len(best.keys) else best


def with_more_keys(judge: Judge, choice: Choice, posed: Posed, count: int, tick: Tick = silent) -> Posed:
    """`posed` with keys added where it is worst, until it has `count` or one on every frame."""
    frames = judge.source.frame_count
    search = _Search(judge, choice, np.ones(2 * frames - 1), np.zeros(frames, dtype=bool))
    while (missing := min(count, frames) - len(posed.keys)) > 0:
        errors = posed.deviation.ratios[::2]
        added = _splits(posed.keys, errors, np.flatnonzero(np.diff(posed.keys) > 1))
        added = added[np.argsort(-errors[added], kind="stable")][: (missing + 1) // 2]
        posed = search.measured(np.union1d(posed.keys, added), tick)
    return posed


def _splits(keys: Ints, errors: Floats, spans: Ints) -> Ints:
    """The worst frame of each of these spans, moved into its middle half."""
    frames = []
    for begin, end in zip(keys[spans], keys[spans + 1], strict=True):
        worst, quarter = begin + 1 + errors[begin + 1 : end].argmax(), (end - begin) // 4
        frames.append(min(max(worst, begin + quarter), end - quarter))
    return np.array(frames, dtype=np.int64)


# An edit takes the keys and the indices to edit. It gives the new frame of each (-1 to remove it), and
# whether the key after it goes too.
_Edit = Callable[[Ints, Ints], tuple[Ints, bool]]


def _remove(keys: Ints, at: Ints) -> tuple[Ints, bool]:
    return np.full(len(at), -1), False


def _merge(keys: Ints, at: Ints) -> tuple[Ints, bool]:
    return (keys[at] + keys[at + 1]) // 2, True


def _shift(part: float) -> _Edit:
    """Moves a key by this part of the span after it, or if negative, of the span before."""

    def shifted(keys: Ints, at: Ints) -> tuple[Ints, bool]:
        gaps = keys[at + (1 if part > 0 else -1)] - keys[at]
        steps = np.minimum(np.ceil(abs(part * gaps)).astype(int), abs(gaps) - 1)
        return keys[at] + np.sign(gaps) * steps, False

    return shifted


def _schedule() -> Iterator[_Edit]:
    """Shifts even out the error, which makes room for the next keys to go."""
    for part in _SHIFTS:
        yield from (_remove, _merge, _shift(-part), _shift(part))
    yield from (_remove, _merge)


class _Search:
    def __init__(self, judge: Judge, choice: Choice, room: Floats, pinned: Bools) -> None:
        self._judge, self._choice = judge, choice
        self._scale = allowance(np.arange(len(room))) / room
        self._fixed = pinned.copy()
        self._fixed[[0, -1]] = True

    def measured(self, keys: Ints, tick: Tick) -> Posed:
        animation = animate(self._judge.source, keys, self._choice)
        return Posed(keys, animation, self._judge.measure(Sampler(animation), tick))

    def repaired(self, keys: Ints, tick: Tick) -> Posed:
        """With keys added until the bounds hold, or until no key would help."""
        done = 0.0
        while True:
            posed = self.measured(keys, within(tick, done, done := (done + 1) / 2))
            errors = posed.deviation.ratios * self._scale
            breaches = np.flatnonzero(errors[:-1] > 1) // 2
            spans = np.unique(np.searchsorted(keys, breaches, side="right") - 1)
            is_wide = np.diff(keys)[spans] > 1
            added = [_splits(keys, errors[::2], spans[is_wide])]
            free = np.setdiff1d(np.arange(len(self._fixed)), keys)
            if len(free) and self._choice.method.value_curve != "linear":
                tight = keys[spans[~is_wide]]
                for side in (-1, 0):
                    nearest = free[np.clip(np.searchsorted(free, tight) + side, 0, len(free) - 1)]
                    added.append(nearest[np.abs(nearest - tight - 0.5) < _NEIGHBOURS])
            if not any(map(len, added)):
                return posed
            keys = np.union1d(keys, np.concatenate(added))

    def improved(self, posed: Posed, tick: Tick) -> Ints:
        """Fewer keys, within bounds but for the slight effect of each edit on its distant neighbours."""
        keys, errors = posed.keys, posed.deviation.ratios * self._scale
        passes = [(edit, phase) for edit in _schedule() for phase in range(_STRIDE)]
        for number, (edit, phase) in enumerate(passes):
            at = np.arange(1 + phase, len(keys) - 1, _STRIDE)
            frames, takes_next = edit(keys, at)
            allowed = (
                ~self._fixed[keys[at]] & ~(takes_next & self._fixed[keys[at + 1]]) & (frames != keys[at])
            )
            at, frames = at[allowed], frames[allowed]
            if not len(at):
                continue
            step = within(tick, number / len(passes), (number + 1) / len(passes))
            tried = self.measured(_edited(keys, at, frames, takes_next), step).deviation.ratios * self._scale
            # Each edit answers for the samples from two keys before it up to where the next edit's begin.
            edges = np.concatenate([[0], 2 * keys[at[1:] - _STRIDE // 2]])
            if edit not in (_remove, _merge):
                gains = np.minimum(errors, 2) ** _STRAIN_POWER - np.minimum(tried, 2) ** _STRAIN_POWER
                worst, worst_before = (np.maximum.reduceat(e, edges) for e in (tried, errors))
                kept = (np.add.reduceat(gains, edges) > 0) & (worst <= np.maximum(worst_before, 1))
            else:  # a breach that no key could mend is no reason to refuse an edit
                kept = np.maximum.reduceat(tried - np.maximum(errors * 1.001, 1), edges) <= 0
            errors = np.where(np.repeat(kept, np.diff(edges, append=len(errors))), tried, errors)
            keys = _edited(keys, at[kept], frames[kept], takes_next)
        return keys


def _edited(keys: Ints, at: Ints, frames: Ints, takes_next: bool) -> Ints:
    edited = keys.copy()
    edited[at] = frames
    if takes_next:
        edited[at + 1] = -1
    return edited[edited >= 0]
