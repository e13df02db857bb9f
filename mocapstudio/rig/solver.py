"""Inverse kinematics for one chain: damped least squares, with limits as an active set.

A chain is a table with one row for each simple motion. A row maps its child's space to its parent's as
offset + turn × motion × scale. Lengths are in chain lengths and angles in radians. A row's state is three
numbers: a hinge's angle or a slide's travel and two zeros, or a swing's rotation vector.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from mocapstudio.maths.arrays import Floats, frozen
from mocapstudio.maths.compiled import compiled
from mocapstudio.maths.series import Quaternion, product
from mocapstudio.maths.triples import Triple, cross, dot

FIXED, HINGE, SLIDE, SWING = range(4)
# The columns of the table.
KIND, OFFSET, TURN, AXIS, LOW, HIGH, SCALE, WIDTH = 0, 1, 4, 8, 11, 12, 13, 16

MET = 1e-6
NEAR = 0.1  # a goal that has moved less than this is a step of a drag
_CAUGHT = 0.03  # a drag that lags by more looks for another solution
_STRIDE, _STRIDE_A_LENGTH = 0.12, 3.0  # radians for each step towards that, and more as the goal moves faster
_LEAP_GAIN = 0.05  # what a leap must gain if it does not meet the goal either
_EASY, _EASING = 0.5, 4.0  # past this share of its range a joint is drawn back; radians for each length
_MISS_A_WAY = 20.0  # radians of a longer way round that are worth a chain's length of miss
_BEND, _BEND_GAIN = 0.08, 1e-4
_LONGEST_STEP = 0.3
_SEARCH_WORK = 5000  # steps × rows for all fresh starts together, which bounds the time of a solve
# The same starts every time, so that the same goal always gives the same pose.
_SCATTER = np.random.default_rng(0).uniform(-1, 1, (40, 61, 3))


class Goal(NamedTuple):
    """Where a point of the last row's child should be, and how that should be turned. A weight may be 0."""

    space: Floats  # (3, 3): from the first row's parent to the space of the target
    point: Floats
    target: Floats
    orientation: Floats  # in the first row's parent
    position_weight: float
    orientation_weight: float


class Solution(NamedTuple):
    state: Floats
    miss: float
    is_apart: bool = False  # found from a fresh start, and so perhaps far from the pose before


def _packed(table: Floats, start: Floats, goal: Goal) -> tuple[Floats, Floats]:
    if table.shape != (len(start), WIDTH) or start.shape[1:] != (3,):
        raise ValueError("the table and the state disagree in shape")
    packed = np.concatenate([goal.space.ravel(), *goal[1:4], goal[4:]])
    if packed.shape != (21,):
        raise ValueError("the goal has the wrong shape")
    return frozen(table), frozen(packed)


def solve(table: Floats, start: Floats, goal: Goal, is_dragged: bool = False) -> Solution:
    """The state within limits that best meets `goal`. That is `start` if none is better."""
    (table, packed), is_apart = _packed(table, start, goal), False

    def descend(state: Floats, steps: int, patience: float) -> tuple[Floats, float, int]:
        state = state.copy()
        return state, *_descend(table, packed, state, steps, patience)

    at_start = descend(start, 0, 0.0)[1]
    best, miss, _ = descend(start, 200, 1e-10)
    if miss > MET:
        scatter = _SCATTER[:, np.arange(len(table)) % _SCATTER.shape[1]]
        # A straight chain has no slope towards a target on its own line, until it is bent a little.
        for bend in (_BEND, -_BEND):
            state, bent_miss, _ = descend(best + bend * scatter[0], 30, 1e-6)
            if bent_miss < miss - _BEND_GAIN or bent_miss <= MET < miss:
                best, miss, _ = descend(state, 100, 1e-11)
        if miss > _CAUGHT if is_dragged else miss > 100 * MET and at_start > NEAR:
            stuck, stuck_miss, shortest = best, miss, math.inf
            for state, far_miss in _fresh_starts(table, stuck, scatter, descend):
                if is_dragged:  # it has to get there by steps, so the nearest will do best
                    is_better = far_miss < stuck_miss - _LEAP_GAIN or far_miss <= 100 * MET
                    if (
                        is_better
                        and (way := np.linalg.norm(state - start) + _MISS_A_WAY * far_miss) < shortest
                    ):
                        best, shortest, is_apart = state, way, True
                elif far_miss < miss - _LEAP_GAIN or far_miss <= 100 * MET:
                    (best, miss, _), is_apart = descend(state, 100, 1e-11), True
                    if miss <= 100 * MET:
                        break
            if is_dragged and is_apart:
                best, miss, _ = descend(best, 100, 1e-11)
    return Solution(best, miss, is_apart) if miss < at_start - 1e-8 else Solution(start, at_start)


def _fresh_starts(
    table: Floats,
    stuck: Floats,
    scatter: Floats,
    descend: Callable[[Floats, int, float], tuple[Floats, float, int]],
) -> Iterator[tuple[Floats, float]]:
    """Where each ends, and its miss. They stray ever further, so a solution near `stuck` is found first."""
    spent, low, high = 0, table[:, LOW, None], table[:, HIGH, None]
    span = np.where(np.isfinite(high), 2 * np.pi, np.pi)  # so that a hinge keeps its winding
    low, high = np.maximum(low, stuck - span), np.minimum(high, stuck + span)
    for attempt, far in enumerate((low + high) / 2 + scatter * (high - low) / 2, 1):
        state, miss, steps = descend(stuck + min(attempt / 4, 1) * (far - stuck), 60, 2e-3)
        yield state, miss
        if (spent := spent + (steps + 5) * len(table)) > _SEARCH_WORK:
            return


def eased(table: Floats, state: Floats, goal: Goal, goal_moved: float) -> Floats:
    """`state`, which meets `goal`, with joints drawn back a little from their limits if others make up."""
    table, packed = _packed(table, state, goal)
    held = np.isfinite(table[:, HIGH]) & (table[:, HIGH] > table[:, LOW])
    low, high = table[held, LOW, None], table[held, HIGH, None]
    off = state[held] - (low + high) / 2 * [1, 0, 0]  # a swing's middle is zero
    size = np.linalg.norm(off, axis=1, keepdims=True)
    pressed = np.clip((2 * size / (high - low) - _EASY) / (1 - _EASY), 0, 1)
    if not pressed.any():
        return state
    trial = state.copy()
    trial[held] -= off * np.minimum(_EASING * goal_moved * pressed / np.maximum(size, 1e-12), 1 - _EASY)
    return trial if _descend(table, packed, trial, 30, 1e-3)[0] <= MET else state


def is_leap(start: Floats, end: Floats, goal_moved: float) -> bool:
    """Whether the change is more than even a straight chain needs to follow its goal."""
    return bool(np.linalg.norm(end - start) > 0.5 + 10 * goal_moved)


def stride(table: Floats, start: Floats, end: Floats, goal: Goal, goal_moved: float) -> Floats:
    """One step on the way to another solution, keeping as near to `goal` as that allows; or `end` itself."""
    (table, packed), longest = _packed(table, start, goal), _STRIDE + _STRIDE_A_LENGTH * goal_moved
    if (way := float(np.linalg.norm(end - start))) <= longest:
        return end
    state = start + (end - start) * longest / way
    _descend(table, packed, nearer := state.copy(), 8, 0.0)
    # Joints that have no part in the way round make up for the others, but they never undo the step.
    onward = (end - start) / way
    change = nearer - state - min(float(np.vdot(nearer - state, onward)), 0.0) * onward
    state += change * min(0.5 * longest / max(float(np.linalg.norm(change)), 1e-12), 1.0)
    _descend(table, packed, state, 0, 0.0)  # which only brings it within the limits
    return state


def follow(tables: Floats, goal: Goal) -> Floats:
    """States `(frames, rows, 3)` for a chain and a goal on each frame, each the nearest solution to zero.

    The goal's point, target and orientation have a row for each frame. No other solution is sought.
    """
    count = len(tables)
    spaces, weights = np.tile(goal.space.ravel(), (count, 1)), np.tile(goal[4:], (count, 1))
    goals = np.concatenate([spaces, *goal[1:4], weights], axis=1)
    if tables.shape[2:] != (WIDTH,) or goals.shape != (count, 21):
        raise ValueError("the tables and the goals disagree in shape")
    states = np.zeros((*tables.shape[:2], 3))
    _descend_each(frozen(tables), frozen(goals), states)
    return states


@compiled
def _descend_each(tables: Floats, goals: Floats, states: Floats) -> None:
    for frame in range(len(tables)):
        _descend(tables[frame], goals[frame], states[frame], 60, 1e-6)


@compiled
def _triple(row: Floats, at: int) -> Triple:
    return row[at], row[at + 1], row[at + 2]


@compiled
def _mixed(a: float, u: Triple, b: float, v: Triple) -> Triple:
    return a * u[0] + b * v[0], a * u[1] + b * v[1], a * u[2] + b * v[2]


@compiled
def _rotated(q: Quaternion, v: Triple) -> Triple:
    u = q[0], q[1], q[2]
    return _mixed(1.0, v, 2.0, cross(u, _mixed(1.0, cross(u, v), q[3], v)))


@compiled
def _clamp(table: Floats, state: Floats) -> None:
    for i in range(len(table)):
        if table[i, KIND] == SWING:
            axis, swing = _triple(table[i], AXIS), (state[i, 0], state[i, 1], state[i, 2])
            swing = _mixed(1.0, swing, -dot(swing, axis), axis)
            angle = math.sqrt(dot(swing, swing))
            share = table[i, HIGH] / angle if angle > table[i, HIGH] else 1.0
            state[i, 0], state[i, 1], state[i, 2] = share * swing[0], share * swing[1], share * swing[2]
        else:
            state[i, 0] = min(max(state[i, 0], table[i, LOW]), table[i, HIGH])
            state[i, 1] = 0.0
            state[i, 2] = 0.0


@compiled
def _miss(table: Floats, goal: Floats, state: Floats, placed: Floats, error: Floats) -> float:
    """Fills `error`, and `placed` with each row's rotation and its arm from the pivot to the point."""
    point, whole = _triple(goal, 9), (0.0, 0.0, 0.0, 1.0)
    for i in range(len(table) - 1, -1, -1):
        row = table[i]
        q, axis = (row[TURN], row[TURN + 1], row[TURN + 2], row[TURN + 3]), _triple(row, AXIS)
        point = point[0] * row[SCALE], point[1] * row[SCALE + 1], point[2] * row[SCALE + 2]
        if row[KIND] == SLIDE:
            point = _mixed(1.0, point, state[i, 0], axis)
        elif row[KIND] != FIXED:
            angle = state[i, 0]
            if row[KIND] == SWING:
                swing = state[i, 0], state[i, 1], state[i, 2]
                angle = math.sqrt(dot(swing, swing))
                axis = _mixed(1 / max(angle, 1e-300), swing, 0.0, swing)
            sine = math.sin(angle / 2)
            q = product(q, (sine * axis[0], sine * axis[1], sine * axis[2], math.cos(angle / 2)))
        point, whole = _rotated(q, point), product(q, whole)
        placed[i, 0], placed[i, 1], placed[i, 2], placed[i, 3] = q
        placed[i, 4], placed[i, 5], placed[i, 6] = point
        point = _mixed(1.0, point, 1.0, _triple(row, OFFSET))
    left = product((goal[15], goal[16], goal[17], goal[18]), (-whole[0], -whole[1], -whole[2], whole[3]))
    sine = math.sqrt(left[0] ** 2 + left[1] ** 2 + left[2] ** 2)
    to_angle = math.copysign(2 * math.atan2(sine, abs(left[3])), left[3]) / max(sine, 1e-300)
    total = 0.0
    for k in range(3):
        error[k] = goal[19] * (goal[12 + k] - dot(_triple(goal, 3 * k), point))
        error[3 + k] = goal[20] * to_angle * left[k]
        total += error[k] ** 2 + error[3 + k] ** 2
    return math.sqrt(total)


@compiled
def _slopes(table: Floats, goal: Floats, state: Floats, placed: Floats, slopes: Floats) -> None:
    """For two ways to move each row: the goal's six rates, the way in the state, and 1 or -1 at a limit."""
    x, y, z, whole = _triple(goal, 0), _triple(goal, 3), _triple(goal, 6), (0.0, 0.0, 0.0, 1.0)
    for i in range(len(table)):
        row, value = table[i], state[i, 0]
        turn, axis = (row[TURN], row[TURN + 1], row[TURN + 2], row[TURN + 3]), _triple(row, AXIS)
        way, spin, ways = (1.0, 0.0, 0.0), axis, 1
        if row[KIND] == SWING:
            way, ways = (state[i, 0], state[i, 1], state[i, 2]), 2
            value = math.sqrt(dot(way, way))
            if value < 1e-9:
                way = cross(axis, (1.0, 0.0, 0.0) if abs(axis[0]) < 0.7 else (0.0, 1.0, 0.0))
            spin = way = _mixed(1 / math.sqrt(dot(way, way)), way, 0.0, way)
        for n in range(2):
            out = slopes[2 * i + n]
            if n >= ways or row[HIGH] <= row[LOW]:
                for k in range(10):
                    out[k] = 0.0
                continue
            out[9] = 1.0 if value >= row[HIGH] - 1e-9 else -1.0 if value <= row[LOW] + 1e-9 else 0.0
            if n == 1:  # round the cone, which no limit stops
                way, angle, out[9] = cross(axis, way), max(value, 1e-9), 0.0
                spin = _mixed(math.sin(angle) / angle, way, (1 - math.cos(angle)) / angle, axis)
            moves = turns = _rotated(turn, spin)
            if row[KIND] == SLIDE:
                turns = 0.0, 0.0, 0.0
            else:
                moves = cross(turns, (placed[i, 4], placed[i, 5], placed[i, 6]))
            out[0], out[1], out[2] = _mixed(goal[19], (dot(x, moves), dot(y, moves), dot(z, moves)), 0.0, x)
            out[3], out[4], out[5] = _mixed(goal[20], _rotated(whole, turns), 0.0, x)
            out[6], out[7], out[8] = way
        back = -placed[i, 0], -placed[i, 1], -placed[i, 2], placed[i, 3]
        whole = product(whole, (placed[i, 0], placed[i, 1], placed[i, 2], placed[i, 3]))
        x, y, z = _rotated(back, x), _rotated(back, y), _rotated(back, z)
        a, b, c = _triple(row, SCALE)
        x = (a * x[0], b * x[1], c * x[2])
        y = (a * y[0], b * y[1], c * y[2])
        z = (a * z[0], b * z[1], c * z[2])


@compiled
def _damped_step(
    slopes: Floats, error: Floats, size: int, damping: float, system: Floats, step: Floats
) -> None:
    """The damped least-squares step, without the motions that would push against their limits."""
    for j in range(len(step)):
        downhill = 0.0
        for a in range(size):
            downhill += slopes[j, a] * error[a]
        step[j] = 0.0 if downhill * slopes[j, 9] > 0 else downhill
    is_settled = False
    while not is_settled:
        for a in range(size):
            for b in range(a, size):
                total = damping if a == b else 0.0
                for j in range(len(step)):
                    if step[j] != 0 or slopes[j, 9] == 0:
                        total += slopes[j, a] * slopes[j, b]
                system[a, b] = system[b, a] = total
            system[a, size] = error[a]
        for a in range(size):  # Gauss-Jordan; the system is positive definite, so it needs no pivoting
            for b in range(size):
                if b != a:
                    factor = system[b, a] / system[a, a]
                    for c in range(a, size + 1):
                        system[b, c] -= factor * system[a, c]
        for a in range(size):
            system[a, size] /= system[a, a]
        is_settled = True
        for j in range(len(step)):
            if step[j] != 0 or slopes[j, 9] == 0:
                step[j] = 0.0
                for a in range(size):
                    step[j] += slopes[j, a] * system[a, size]
                if step[j] * slopes[j, 9] > 0:
                    step[j], is_settled = 0.0, False


@compiled
def _descend(table: Floats, goal: Floats, state: Floats, most: int, patience: float) -> tuple[float, int]:
    """Improves `state` in place, until several steps in a row gain less than `patience` of the miss."""
    rows, size = len(table), 6 if goal[20] > 0 else 3
    placed, slopes, system = np.zeros((rows, 7)), np.zeros((2 * rows, 10)), np.zeros((6, 7))
    trial, drift, step = np.zeros((rows, 3)), np.zeros((rows, 3)), np.zeros(2 * rows)
    error, trial_error = np.zeros(6), np.zeros(6)
    _clamp(table, state)
    miss = _miss(table, goal, state, placed, error)
    damping, momentum, idle, is_new = 0.3, 0.0, 0, True
    for done in range(most):
        if miss < 1e-9 or idle > 7:
            return miss, done
        if is_new:
            _slopes(table, goal, state, placed, slopes)
        _damped_step(slopes, error, size, damping * miss + 1e-12, system, step)
        longest = _LONGEST_STEP
        for j in range(2 * rows):
            longest = max(longest, abs(step[j]) if table[j // 2, KIND] != SLIDE else 0.0)
        for i in range(rows):
            for k in range(3):
                move = step[2 * i] * slopes[2 * i, 6 + k] + step[2 * i + 1] * slopes[2 * i + 1, 6 + k]
                trial[i, k] = state[i, k] + move * _LONGEST_STEP / longest + momentum * drift[i, k]
        _clamp(table, trial)
        trial_miss = _miss(table, goal, trial, placed, trial_error)
        idle = idle + 1 if miss - trial_miss <= patience * miss else 0
        is_new = trial_miss < miss
        if is_new:
            # Out of reach, least squares lacks the curvature and crawls. Momentum makes up for it.
            momentum = 0.85 if trial_miss > 0.97 * miss else 0.0
            miss, damping = trial_miss, max(damping * (0.5 if momentum == 0 else 0.95), 1e-4)
            error, trial_error = trial_error, error
            for i in range(rows):
                for k in range(3):
                    drift[i, k], state[i, k] = trial[i, k] - state[i, k], trial[i, k]
        else:
            momentum, damping = 0.0, damping * (4.0 if momentum == 0 else 1.2)
    return miss, most
