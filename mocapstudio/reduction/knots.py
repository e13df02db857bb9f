"""Few keys for a track whose curve follows from its keys alone: straight lines, or the clamped cubic spline.

Keys are added where the track is out of bounds, until it is not. Then each is taken out in turn, and stays
out if its neighbours can be refitted and moved to do without it. All of that is local, so the time is linear.
"""

from typing import NamedTuple

import numpy as np

from mocapstudio.maths import quaternions, splines
from mocapstudio.maths.arrays import Bools, Floats, Ints, frozen
from mocapstudio.maths.compiled import compiled, inner
from mocapstudio.reduction.placing import ROTATION
from mocapstudio.reduction.rounding import rounded_frames
from mocapstudio.reduction.spans import GUARD_KEYS, Goal, Stretch, new_stretch
from mocapstudio.reduction.stretches import fit_stretch, play_span
from mocapstudio.reduction.track_errors import Problem, squared_errors

_FIRST_SPACING = 128  # samples
_FEWER_TO_ADD = 5  # times fewer rounds of fitting go before and after a key is added
_PULL = 0.1  # of the way to a key that is taken out, by which its neighbours start closer at first
_LIMIT = 0.994  # of the squared bounds; the rest is for players that work in float32
_SETTLED = _LIMIT + 0.002  # for a cubic, once it passes exactly through its keys
_SETTLINGS = 8
_RUNAWAY = 100.0  # of the squared bounds


class _Effort(NamedTuple):
    """More of any of these saves under a key in a hundred."""

    free_keys: int  # refitted together; an even number
    rounds: int  # of fitting, to do without a key
    sweeps: int


_EFFORTS = {1: _Effort(6, 10, 1), 3: _Effort(8, 16, 2)}


class _Keys(NamedTuple):
    """A linked list, held on the samples where its keys lie."""

    before: Ints  # -1 past either end
    after: Ints
    coefficients: Floats
    errors: Floats  # squared, on every sample


def fit_knots(
    problem: Problem, target: Floats, pinned: Bools, levers: Floats, degree: int, frame_time: float
) -> tuple[Floats, Floats]:
    """Key frames and their values `(keys, 4)`, for two frames or more. `pinned` frames keep the target.

    A cubic rings beside a jump, and there it may get keys halfway between frames. Where no key helps, the
    track is left out of bounds for the caller to find.
    """
    samples = len(target)
    if samples != 2 * len(pinned) - 1 or samples < 3 or len(problem.room) != samples:
        raise ValueError("a track needs two frames, and one target for each sample")
    held = np.zeros(samples, bool)
    held[::2] = pinned
    floors = frozen(np.minimum(squared_errors(problem, target), 0.98))
    spherical, levers = problem.slot == ROTATION, frozen(levers / problem.room)
    importance, effort = frozen(np.where(np.arange(samples) % 2, 0.25, 1.0) / (1 - floors)), _EFFORTS[degree]
    goal = Goal(degree, spherical, frozen(target), floors, importance, levers, _metric(problem), held.copy())
    times = np.union1d(np.flatnonzero(held), [*range(0, samples, _FIRST_SPACING), samples - 1])
    links, stretch = np.full((2, samples), -1), new_stretch(samples, effort.free_keys)
    links[0, times[1:]], links[1, times[:-1]] = times[:-1], times[1:]
    keys = _Keys(links[0], links[1], target.copy(), np.full(samples, np.inf))
    # A cubic's keys end up very nearly of unit length. Making them so may call for mending.
    for settling in range(_SETTLINGS):
        _search(problem, goal, stretch, keys, held, effort, _LIMIT * 0.98**settling)
        effort = effort._replace(sweeps=0)
        times = np.append(0, keys.after[keys.after > 0])
        values = _key_values(times, keys.coefficients[times]) if degree == 3 else keys.coefficients[times]
        # Among crowded keys that are held still, each local fit can throw the next further out.
        is_exact = held[times] | ~(keys.errors[times] <= _RUNAWAY)
        values = np.where(is_exact[:, None], target[times], values)
        values = quaternions.normalised(values) if spherical else values
        if degree == 1 or _settle(problem, keys, times, values, frame_time):
            return times / 2, values
    # The search keeps failing somewhere. A spline through the target itself cannot run away.
    passed, is_exact = target.copy(), held.copy()
    passed[times] = values
    while (failing := (keys.errors > _SETTLED) & ~is_exact).any():
        times = np.union1d(times, np.flatnonzero(failing))
        passed[failing] = target[failing]
        is_exact[failing] = True
        _settle(problem, keys, times, passed[times], frame_time)
    return times / 2, passed[times]


def _metric(problem: Problem) -> Floats:
    if problem.slot != ROTATION:
        return frozen(np.eye(3) * problem.strictness.max())
    arms = problem.balls[0, :, :3] * problem.strictness.mean(axis=0)[:, None]
    shells = problem.balls[0, :, 3] * problem.strictness.mean(axis=0)
    any_way = problem.twist_strictness.mean() ** 2 + shells @ shells + 0.25 / problem.sines[0] ** 2
    stiffness = (np.square(arms).sum() * (1 + 1e-6) + any_way) * np.eye(3) - arms.T @ arms
    return frozen(np.linalg.cholesky(stiffness).T if np.isfinite(stiffness).all() else np.eye(3))


def _key_values(times: Ints, coefficients: Floats) -> Floats:
    """Where the cubic passes at its keys."""
    gaps = np.pad(np.diff(times), 2, mode="symmetric")[:, None].astype(float)
    before, early, late, after = gaps[:-3], gaps[1:-2], gaps[2:-1], gaps[3:]
    padded = np.pad(coefficients, ((1, 1), (0, 0)), mode="reflect")
    pull_back = (padded[:-2] - coefficients) * late**2 / (before + early + late)
    pull_on = (padded[2:] - coefficients) * early**2 / (early + late + after)
    return coefficients + (pull_back + pull_on) / (early + late)


def _settle(problem: Problem, keys: _Keys, times: Ints, values: Floats, frame_time: float) -> bool:
    """Takes the spline through exactly these values, and says whether that is within bounds."""
    at, gaps = frozen(times), np.diff(times)[:, None]
    slopes = splines.natural_slopes(at, values, clamped=True)
    samples = np.arange(float(len(keys.errors)))
    # Blender works the slopes out again from rounded times, which tells late in a long clip.
    others = splines.natural_slopes(rounded_frames(at, frame_time / 2), values, clamped=True)
    played = (splines.hermite(at, values, each, each, samples) for each in (slopes, others))
    keys.errors[:] = np.maximum(*(squared_errors(problem, each) for each in played))
    means = np.diff(values, axis=0) / gaps
    bends = np.vstack([3 * means - 2 * slopes[:-1] - slopes[1:], slopes[-2:-1] - 3 * means[-1:]])
    early, late = np.vstack([gaps[:1], gaps]), np.vstack([gaps, gaps[-1:]])
    keys.coefficients[times] = values + ((late - early) * slopes - early * bends) / 3
    return bool(keys.errors.max() <= _SETTLED)


@inner
def _take(
    keys: _Keys, stretch: Stretch, free_keys: int, middle: int, left_out: int
) -> tuple[int, tuple[int, int], int]:
    """Copies the keys around `middle`. Returns their count, those that are free, and where `middle` is."""
    first, behind, each_side = middle, 0, GUARD_KEYS + free_keys // 2
    while behind + 1 < each_side and keys.before[first] >= 0:
        first, behind = keys.before[first], behind + 1
    key, count = first, 0
    while key >= 0 and count <= behind + each_side:
        if key != left_out:
            stretch.times[count] = key
            for c in range(4):
                stretch.coefficients[count, c] = keys.coefficients[key, c]
            count += 1
        key = keys.after[key]
    low = behind + 1 - free_keys // 2
    return count, (max(low, 0), min(low + free_keys, count)), behind


@inner
def _keep(
    problem: Problem,
    goal: Goal,
    stretch: Stretch,
    keys: _Keys,
    count: int,
    free: tuple[int, int],
    is_measured: bool,
) -> tuple[int, int]:
    """Takes over the stretch, and returns the keys between which it has changed."""
    times, reach = stretch.times, (goal.degree + 1) // 2
    first, last = max(free[0] - reach, 0), min(free[1] + reach - 1, count - 1)
    for sample in range(times[first] + 1, times[last]):
        keys.after[sample] = -1
    for span in range(first, last):
        keys.after[times[span]], keys.before[times[span + 1]] = times[span + 1], times[span]
        if not is_measured:
            play_span(problem, goal, stretch, span, times[span], 1)
    for key in range(first, last + 1):
        for c in range(4):
            keys.coefficients[times[key], c] = stretch.coefficients[key, c]
    for sample in range(times[first], times[last] + 1):
        keys.errors[sample] = stretch.errors[sample]
    return first, last


@inner
def _worst(keys: _Keys, begin: int) -> int:
    """The sample with the most error in the span from a key."""
    worst = begin
    for sample in range(begin, keys.after[begin] + 1):
        worst = sample if keys.errors[sample] > keys.errors[worst] else worst
    return worst


@inner
def _add_key(goal: Goal, keys: _Keys, begin: int, worst: int) -> bool:
    """Splits a span that is out of bounds, or a neighbour, or holds it to the target. False if in vain."""
    end = keys.after[begin]
    if end - begin <= 2:
        early, late = begin - keys.before[begin] if begin else 0, keys.after[end] - end
        if max(early, late) > 2:
            begin, end = (begin - early, begin) if early > late else (end, end + late)
        elif not worst & 1 and not goal.pinned[worst]:
            goal.pinned[worst] = True
            return True
    if end - begin > 2:
        quarter = (end - begin) // 4
        new = min(max(worst, begin + quarter + 1), end - quarter - 1)
        new += (new & 1) * (1 if new - begin < end - new else -1)
    elif goal.degree == 3 and end - begin == 2 and worst & 1 and not begin & 1:
        new = worst
    else:
        was_free = not (goal.pinned[begin] and goal.pinned[end])
        goal.pinned[begin] = goal.pinned[end] = True
        return was_free
    keys.after[begin], keys.after[new], keys.before[new], keys.before[end] = new, end, begin, new
    for c in range(4):
        keys.coefficients[new, c] = goal.target[new, c]
    return True


@compiled
def _search(
    problem: Problem, goal: Goal, stretch: Stretch, keys: _Keys, held: Bools, effort: _Effort, limit: float
) -> None:
    times, last = stretch.times, len(keys.errors) - 1
    changed, none = True, keys.before[0]  # not a literal, for which Numba would compile the callees again
    while changed:
        changed, key = False, none + 1
        while 0 <= key < last:
            for again in range(
                2 if keys.errors[_worst(keys, key)] > (limit if effort.sweeps else _LIMIT) else 0
            ):
                count, free, middle = _take(keys, stretch, effort.free_keys, key, none)
                fits = fit_stretch(problem, goal, stretch, count, free, effort.rounds // _FEWER_TO_ADD, limit)
                first, final = _keep(problem, goal, stretch, keys, count, free, fits)
                key = times[middle + again]
                if again:
                    changed = True
                    break
                culprit, worst = key, _worst(keys, key)
                for span in range(first, final):  # this span may only be ringing with another
                    other = _worst(keys, times[span])
                    if keys.errors[other] > keys.errors[worst]:
                        culprit, worst = times[span], other
                if keys.errors[worst] <= limit or not _add_key(goal, keys, culprit, worst):
                    break
                key = culprit
            key = keys.after[key]
    for sample in range(last + 1):
        goal.pinned[sample] = held[sample]
    for sweep in range(effort.sweeps):
        key = keys.after[0]
        while key < last:
            if not held[key]:
                count, free, middle = _take(keys, stretch, effort.free_keys, keys.before[key], key)
                for near in range(max(middle, 1), min(middle + 2, count - 1)):
                    if not held[times[near]]:
                        times[near] += 2 * int(_PULL * (1 + 3 * sweep) * (key - times[near]) / 2)
                fits = fit_stretch(problem, goal, stretch, count, free, effort.rounds, limit)
                if fits:
                    _keep(problem, goal, stretch, keys, count, free, fits)
                    key = times[middle + 1]
                    continue
            key = keys.after[key]
