"""The curves that a track can follow, by name.

A curve is fitted once to all the tracks that share their key times, then called with the times to sample.
It sees the keys and nothing else.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from mocapstudio.maths import quaternions, splines
from mocapstudio.maths.arrays import Floats
from mocapstudio.maths.rational import RationalSpline
from mocapstudio.model.animation import Curve
from mocapstudio.problems import UsageError, near_match, quoted

# From times (samples,) to values (samples, tracks, width).
Fitted = Callable[[Floats], Floats]


class Keys(NamedTuple):
    times: Floats  # (keys,)
    values: Floats  # (keys, tracks, width)
    tangents: Floats | None  # (keys, tracks, 2, width)


def _linear(keys: Keys) -> Fitted:
    return partial(splines.linear, keys.times, keys.values)


def _cardinal(keys: Keys, tension: float = 0.0) -> Fitted:
    slopes = splines.cardinal_slopes(keys.times, keys.values, tension)
    return partial(splines.hermite, keys.times, keys.values, slopes, slopes)


def _natural(keys: Keys) -> Fitted:
    slopes = splines.natural_slopes(keys.times, keys.values)
    return partial(splines.hermite, keys.times, keys.values, slopes, slopes)


def _hermite(keys: Keys) -> Fitted:
    if keys.tangents is None:
        raise UsageError("a hermite track needs tangents")
    arriving, leaving = keys.tangents[:, :, 0].copy(), keys.tangents[:, :, 1].copy()
    return partial(splines.hermite, keys.times, keys.values, arriving, leaving)


def _slerp(keys: Keys) -> Fitted:
    return partial(splines.slerp, keys.times, keys.values)


def _rational(keys: Keys) -> Fitted:
    return RationalSpline(keys.times, keys.values)


def _hermite_normalised(keys: Keys) -> Fitted:
    """As glTF plays CUBICSPLINE: the components as stored, signs and all, then normalised."""
    components = _hermite(keys)
    return lambda at: quaternions.normalised(components(at))


def _expmap_linear(keys: Keys) -> Fitted:
    vectors = quaternions.continuous_rotation_vectors(keys.values)
    return lambda at: quaternions.from_rotation_vectors(splines.linear(keys.times, vectors, at))


def _expmap_slerp(keys: Keys) -> Fitted:
    vectors = quaternions.continuous_rotation_vectors(keys.values)
    return _slerp(keys._replace(values=quaternions.from_rotation_vectors(vectors)))


# For channels, translations and scales.
VALUE_CURVES: dict[str, Callable[..., Fitted]] = {
    "linear": _linear,
    "cardinal": _cardinal,
    "natural": _natural,
    "hermite": _hermite,
}

ROTATION_CURVES: dict[str, Callable[..., Fitted]] = {
    "slerp": _slerp,
    "rational": _rational,
    "hermite": _hermite_normalised,
    "expmap-linear": _expmap_linear,
    "expmap-slerp": _expmap_slerp,
}


def fit(curve: Curve, keys: Keys) -> Fitted:
    known = ROTATION_CURVES if keys.values.shape[-1] == 4 else VALUE_CURVES
    if curve.name not in known:
        raise UsageError(
            f"this track cannot follow the curve {quoted(curve.name)}{near_match(curve.name, known)}"
        )
    return known[curve.name](keys, **dict(curve.options))
