"""The rotation spline with continuous angular velocity and acceleration.

From key i the turn is a cubic rotation vector r(t), from zero to the step θ that reaches the next key. The
angular velocity is J(r) r', where J = I − a[r]× + b[r]×² is the exponential map's Jacobian. Equal angular
accelerations on both sides of each inner key fix the velocities there; an end key takes its span's mean.
"""

import math

import numpy as np

from mocapstudio.maths import splines
from mocapstudio.maths.arrays import Floats, Ints, frozen
from mocapstudio.maths.compiled import compiled, inlined
from mocapstudio.maths.series import product

Vector = tuple[float, float, float]

_SETTLED = 1e-11  # radians a span
# Keys that are far apart and uneven can have no solution. A key whose rate runs away, or never settles, gives
# up the acceleration's quadratic term: the rest always converges, and the velocity stays continuous.
_RUNAWAY = 25.0  # radians a span
_PATIENCE = 100  # sweeps


class RotationSpline:
    """Built from times `(keys,)` and unit quaternions `(keys, tracks, 4)`, then called with times."""

    def __init__(self, times: Floats, rotations: Floats) -> None:
        self._times, self._keys = times, frozen(rotations)
        # A track's spans lie together, as the solver walks them.
        steps = frozen(splines.rotation_steps(rotations).swapaxes(0, 1))
        gaps = frozen(np.diff(times))
        means = steps / gaps[:, None]
        rates, arriving = np.concatenate([means, means[:, -1:]], axis=1), means.copy()
        if len(times) > 2:
            rates = np.ascontiguousarray(rates)
            _solve(gaps, steps, _jacobian_terms(steps), rates, arriving, np.ones(steps.shape[:2]))
        # After the last key comes a span that stands still.
        self._spans = np.zeros((*rotations.shape[:2], 3, 3))
        for term, values in enumerate((steps, rates[:, :-1] * gaps[:, None], arriving * gaps[:, None])):
            self._spans[:-1, :, term] = values.swapaxes(0, 1)

    def __call__(self, at: Floats) -> Floats:
        out = np.empty((len(at), *self._keys.shape[1:]))
        _sample(self._keys, self._spans, *splines.locate(self._times, at), out)
        return out


def _jacobian_terms(steps: Floats) -> Floats:
    """For each step of angle n: a, b, a′/n, b′/n, and c of J⁻¹ = I + ½[θ]× + c[θ]×²."""
    squares = np.einsum("...i,...i->...", steps, steps)
    series = [(1 / 2, -1 / 24), (1 / 6, -1 / 120), (-1 / 12, 1 / 180), (-1 / 60, 1 / 1260), (1 / 12, 1 / 720)]
    terms = np.stack([first + second * squares for first, second in series], axis=-1)
    large = squares > 1e-3  # below this the closed forms cancel to noise
    n2 = squares[large]
    n = np.sqrt(n2)
    sine, fall = np.sin(n), 1 - np.cos(n)
    a, b = fall / n2, (n - sine) / (n * n2)
    terms[large] = np.stack(
        [a, b, (sine / n - 2 * a) / n2, (a - 3 * b) / n2, (1 - n * sine / (2 * fall)) / n2], axis=-1
    )
    return frozen(terms)


@inlined
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def _mapped(step: Vector, v: Vector, same: float, once: float, twice: float) -> Vector:
    """(same × I + once × [step]× + twice × [step]×²) v."""
    p = _cross(step, v)
    q = _cross(step, p)
    return (
        same * v[0] + once * p[0] + twice * q[0],
        same * v[1] + once * p[1] + twice * q[1],
        same * v[2] + once * p[2] + twice * q[2],
    )


@compiled
def _solve(
    gaps: Floats, steps: Floats, terms: Floats, rates: Floats, arriving: Floats, exact: Floats
) -> None:
    """Gauss-Seidel sweeps for each key's angular velocity, and r′ at each span's end.

    Odd keys go before even ones, so that no key waits for the one before.
    """
    for t in range(len(steps)):
        for sweep in range(3 * _PATIENCE):
            largest = 0.0
            for first in range(1, 3):
                for key in range(first, len(gaps), 2):
                    i = key - 1
                    left, right = 1 / gaps[i], 1 / gaps[key]
                    step = steps[t, i, 0], steps[t, i, 1], steps[t, i, 2]
                    end = arriving[t, i, 0], arriving[t, i, 1], arriving[t, i, 2]
                    if (end[0] ** 2 + end[1] ** 2 + end[2] ** 2) * gaps[i] ** 2 > _RUNAWAY**2:
                        exact[t, i] = 0.0
                    before = rates[t, i, 0], rates[t, i, 1], rates[t, i, 2]
                    carried = _mapped(step, before, 1.0, -terms[t, i, 0], terms[t, i, 1])
                    along = step[0] * end[0] + step[1] * end[1] + step[2] * end[2]
                    growth = _mapped(step, end, 0.0, -terms[t, i, 2] * along, terms[t, i, 3] * along)
                    swing = _cross(end, _cross(step, end))
                    share, change = 1 / (4 * (left + right)), 0.0
                    for c in range(3):
                        load = 6 * (steps[t, i, c] * left * left + steps[t, key, c] * right * right)
                        load -= 2 * (carried[c] * left + arriving[t, key, c] * right)
                        load -= exact[t, i] * (growth[c] + terms[t, i, 1] * swing[c])
                        change += abs(load * share - rates[t, key, c])
                        rates[t, key, c] = load * share
                    rate = rates[t, key, 0], rates[t, key, 1], rates[t, key, 2]
                    end = _mapped(step, rate, 1.0, 0.5, terms[t, i, 4])
                    arriving[t, i, 0], arriving[t, i, 1], arriving[t, i, 2] = end
                    change *= max(gaps[i], gaps[key])
                    if sweep >= _PATIENCE and change > 1e-4:
                        exact[t, i] = 0.0
                    largest = max(largest, change)
            if largest < _SETTLED:
                break


@compiled
def _sample(keys: Floats, spans: Floats, span: Ints, fraction: Floats, out: Floats) -> None:
    for i in range(len(out)):
        k, u = span[i], fraction[i]
        if u == 1.0:
            k, u = k + 1, 0.0
        blend, leave, arrive = u * u * (3 - 2 * u), u * (1 - u) * (1 - u), u * u * (u - 1)
        for t in range(keys.shape[1]):
            x = blend * spans[k, t, 0, 0] + leave * spans[k, t, 1, 0] + arrive * spans[k, t, 2, 0]
            y = blend * spans[k, t, 0, 1] + leave * spans[k, t, 1, 1] + arrive * spans[k, t, 2, 1]
            z = blend * spans[k, t, 0, 2] + leave * spans[k, t, 1, 2] + arrive * spans[k, t, 2, 2]
            angle = math.sqrt(x * x + y * y + z * z)
            scale, w = math.sin(angle / 2) / max(angle, 1e-300), math.cos(angle / 2)
            key = keys[k, t, 0], keys[k, t, 1], keys[k, t, 2], keys[k, t, 3]
            made = product(key, (x * scale, y * scale, z * scale, w))
            out[i, t, 0], out[i, t, 1], out[i, t, 2], out[i, t, 3] = made
