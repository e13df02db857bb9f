"""Particles in flight. Between bounces a path has a closed form, so a life is kept as a few arcs."""

import math

import numpy as np

from mocapstudio.maths.arrays import Floats, frozen
from mocapstudio.maths.compiled import compiled, inlined
from mocapstudio.model.up_axis import AXES, DIRECTIONS
from mocapstudio.particles.settings import Emitter, Forces

STEP = 1 / 120  # seconds

# The columns of an arc: when it starts and ends, its particle's birth, 1 if it slides on the floor, and its
# first position and velocity.
_START, _END, _BIRTH, _SLIDES, _POSITION, _VELOCITY, ARC_WIDTH = 0, 1, 2, 3, 4, 7, 10
_SLIDING_DRAG = 20.0  # a second, at a friction of 1


class Flight:
    """The laws that one emitter's particles follow."""

    def __init__(self, emitter: Emitter, forces: Forces) -> None:
        up = AXES.index(forces.up)
        self._up, self._drag = up % 3, forces.drag / emitter.mass
        self._mirror = np.where(DIRECTIONS[up] < 0, -1.0, 1.0)  # arcs are kept with a positive axis up
        pull = self._drag * np.array(forces.wind) - forces.gravity * DIRECTIONS[up]
        self._pull = frozen(pull * self._mirror)
        floor = -math.inf if forces.floor is None else forces.floor
        self._laws = frozen([self._drag, floor, forces.bounce, forces.friction, emitter.lifetime])

    def arcs(self, births: Floats, positions: Floats, velocities: Floats, most: int) -> Floats | None:
        """The whole lives of these particles, or None if they take more than `most` arcs."""
        born = frozen(np.column_stack([births, positions * self._mirror, velocities * self._mirror]))
        arcs = np.empty((8 * len(born), ARC_WIDTH))  # usually enough, which saves a second flight
        count = _fly(born, self._pull, self._laws, self._up, arcs)
        if count > most:
            return None
        if count > len(arcs):
            arcs = np.empty((count, ARC_WIDTH))
            _fly(born, self._pull, self._laws, self._up, arcs)
        return frozen(arcs[:count].copy())

    def at(self, arcs: Floats, seconds: float) -> Floats:
        """Rows of position, velocity and age for the particles that are alive."""
        out = np.empty((len(arcs), 7))
        rows = out[: _place(arcs, float(seconds), self._pull, self._laws, self._up, out)]
        rows[:, self._up : 6 : 3] *= self._mirror[self._up]
        return rows


@inlined
def _response(drag: float, time: float) -> tuple[float, float]:
    """How far a unit of first velocity, and a unit of steady pull, carry a particle in `time`."""
    x = drag * time
    if x < 1e-4:
        return time * (1 - x / 2 + x * x / 6), time * time * (0.5 - x / 6 + x * x / 24)
    coast = -math.expm1(-x) / drag
    return coast, (time - coast) / drag


@compiled
def _landing(height: float, rise: float, pull: float, drag: float, longest: float) -> float:
    """When a particle meets the floor, or `longest`: by fixed steps, then Newton's method."""
    if height == math.inf:
        return longest
    coast, push = _response(drag, STEP)
    time, y, v = 0.0, height, rise
    while y >= 0:
        if time >= longest:
            return longest
        y, v, time = y + v * coast + pull * push, v + (pull - drag * v) * coast, time + STEP
    early, late = time - STEP, time
    for _ in range(30):
        guess = time - y / v
        if abs(guess - time) < 1e-9:
            break
        time = guess if early <= guess <= late else (early + late) / 2
        coast, push = _response(drag, time)
        y, v = height + rise * coast + pull * push, rise + (pull - drag * rise) * coast
        early, late = (time, late) if y >= 0 else (early, time)
    return min(time, longest)


@compiled
def _fly(born: Floats, pull: Floats, laws: Floats, up: int, arcs: Floats) -> int:
    """Counts the arcs, and fills as many as `arcs` has room for."""
    drag, floor, bounce, friction, lifetime = laws[0], laws[1], laws[2], laws[3], laws[4]
    count, p, v = 0, np.empty(3), np.empty(3)
    for particle in range(len(born)):
        now, slides = born[particle, 0], False
        death = now + lifetime
        for axis in range(3):
            p[axis], v[axis] = born[particle, 1 + axis], born[particle, 4 + axis]
        p[up] = max(p[up], floor)
        while True:
            flown = death - now if slides else _landing(p[up] - floor, v[up], pull[up], drag, death - now)
            is_last = not flown < death - now
            if count < len(arcs):
                arcs[count, _START], arcs[count, _END] = now, death if is_last else now + flown
                arcs[count, _BIRTH], arcs[count, _SLIDES] = born[particle, 0], slides
                for axis in range(3):
                    arcs[count, _POSITION + axis], arcs[count, _VELOCITY + axis] = p[axis], v[axis]
            count += 1
            if is_last:
                break
            coast, push = _response(drag, flown)
            for axis in range(3):
                p[axis] += v[axis] * coast + pull[axis] * push
                v[axis] += (pull[axis] - drag * v[axis]) * coast
                v[axis] = abs(v[axis]) * bounce if axis == up else v[axis] * (1 - friction)
            now, p[up] = now + flown, floor
            # A hop too small to last two steps ends the bouncing, which would otherwise never end.
            coast, push = _response(drag, 2 * STEP)
            slides = v[up] * coast + pull[up] * push < 0
    return count


@compiled
def _place(arcs: Floats, seconds: float, pull: Floats, laws: Floats, up: int, out: Floats) -> int:
    count = 0
    for arc in range(len(arcs)):
        if arcs[arc, _START] <= seconds < arcs[arc, _END]:
            drag = laws[0] + arcs[arc, _SLIDES] * laws[3] * _SLIDING_DRAG
            coast, push = _response(drag, seconds - arcs[arc, _START])
            for axis in range(3):
                p, v, a = arcs[arc, _POSITION + axis], arcs[arc, _VELOCITY + axis], pull[axis]
                if axis == up and arcs[arc, _SLIDES]:
                    v = a = 0.0
                out[count, axis], out[count, 3 + axis] = p + v * coast + a * push, v + (a - drag * v) * coast
            out[count, up] = max(out[count, up], laws[1])
            out[count, 6] = seconds - arcs[arc, _BIRTH]
            count += 1
    return count
