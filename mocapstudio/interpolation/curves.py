"""The curves that a track can follow, by name.

A curve is fitted once to all the tracks that share their key times, then called with the times to sample.
It sees the keys and nothing else.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from mocapstudio.interpolation.wrapping import Fitted, Keys, Loop, looped
from mocapstudio.maths import control_curves, quaternions, six_d, splines
from mocapstudio.maths.arrays import Floats
from mocapstudio.maths.expmap import ExpmapCurve
from mocapstudio.maths.rational import RationalSpline
from mocapstudio.maths.rotation_spline import RotationSpline
from mocapstudio.maths.squad import Squad
from mocapstudio.model.animation import Curve, Track
from mocapstudio.problems import UsageError, near_match, quoted

__all__ = [
    "ROTATION_CURVES",
    "VALUE_CURVES",
    "WITH_TENSION",
    "Fitted",
    "Keys",
    "Loop",
    "fit",
    "of_track",
    "reach",
]


def _hold(keys: Keys) -> Fitted:
    return partial(splines.held, keys.times, keys.values)


def _linear(keys: Keys) -> Fitted:
    return partial(splines.linear, keys.times, keys.values)


def _cardinal(keys: Keys, tension: float = 0.0) -> Fitted:
    slopes = splines.cardinal_slopes(keys.times, keys.values, tension)
    return partial(splines.hermite, keys.times, keys.values, slopes, slopes)


def _bezier(keys: Keys) -> Fitted:
    return control_curves.bezier(keys.times, keys.values)


def _bspline(keys: Keys) -> Fitted:
    return control_curves.bspline(keys.times, keys.values)


def _natural(keys: Keys) -> Fitted:
    slopes = splines.natural_slopes(keys.times, keys.values)
    return partial(splines.hermite, keys.times, keys.values, slopes, slopes)


def _parabolic(keys: Keys) -> Fitted:
    """What SQUAD is in flat space."""
    slopes = splines.parabolic_slopes(keys.times, keys.values)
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


def _squad(keys: Keys) -> Fitted:
    return Squad(keys.times, keys.values)


def _rotation_spline(keys: Keys) -> Fitted:
    return RotationSpline(keys.times, keys.values)


def _six_d(keys: Keys) -> Fitted:
    columns = _natural(keys._replace(values=six_d.from_quaternions(keys.values)))

    def fitted(at: Floats) -> Floats:
        rotations = six_d.to_quaternions(columns(at))
        if (lost := np.isnan(rotations[..., 3])).any():  # midway through an exact half turn
            rotations[lost] = _slerp(keys)(at)[lost]
        return rotations

    return fitted


def _hermite_normalised(keys: Keys) -> Fitted:
    """As glTF plays CUBICSPLINE: the components as stored, signs and all, then normalised."""
    components = _hermite(keys)
    return lambda at: quaternions.normalised(components(at))


def _by_component(curve: Callable[..., Fitted], keys: Keys, **options: float) -> Fitted:
    components = curve(keys._replace(values=quaternions.sign_aligned(keys.values)), **options)
    return lambda at: quaternions.normalised(components(at))


def _expmap(is_cubic: bool, keys: Keys) -> Fitted:
    return ExpmapCurve(keys.times, keys.values, is_cubic)


def _by_rotation_vector(curve: Callable[[Keys], Fitted], keys: Keys) -> Fitted:
    """Each the 2π-equivalent nearest to the one before, which may lead into the singular shell."""
    vectors = curve(keys._replace(values=quaternions.continuous_rotation_vectors(keys.values)))
    return lambda at: quaternions.from_rotation_vectors(vectors(at))


def _expmap_slerp(keys: Keys) -> Fitted:
    vectors = quaternions.continuous_rotation_vectors(keys.values)
    return _slerp(keys._replace(values=quaternions.from_rotation_vectors(vectors)))


# For channels, translations and scales.
VALUE_CURVES: dict[str, Callable[..., Fitted]] = {
    "linear": _linear,
    "cardinal": _cardinal,
    "natural": _natural,
    "parabolic": _parabolic,
    "hermite": _hermite,
    "bezier": _bezier,
    "bspline": _bspline,
    "catmull-rom": _cardinal,
}

ROTATION_CURVES: dict[str, Callable[..., Fitted]] = {
    "slerp": _slerp,
    "rational": _rational,
    "hermite": _hermite_normalised,
    "nlerp": partial(_by_component, _linear),
    "squad": _squad,
    "rotation-spline": _rotation_spline,
    "natural": partial(_by_component, _natural),
    "rot6d-cubic": _six_d,
    "expmap-linear": partial(_by_rotation_vector, _linear),
    "expmap-cubic": partial(_by_rotation_vector, _natural),
    "expmap-linear-reparameterised": partial(_expmap, False),
    "expmap-cubic-reparameterised": partial(_expmap, True),
    "expmap-slerp": _expmap_slerp,
    "bezier": partial(_by_component, _bezier),
    "bspline": partial(_by_component, _bspline),
    "catmull-rom": partial(_by_component, _cardinal),
}

# For any track. Unlike the others it jumps.
_STEP_CURVES: dict[str, Callable[..., Fitted]] = {"hold": _hold}

WITH_TENSION = ("cardinal", "catmull-rom")
# How many keys beyond a span's own two shape it. A natural spline's say shrinks by half or more a key.
_REACH = {"cardinal": 1, "catmull-rom": 1, "parabolic": 1, "squad": 1, "bspline": 2} | dict.fromkeys(
    ("natural", "rational", "rotation-spline", "rot6d-cubic", "expmap-cubic-reparameterised"), 40
)
_REACH["expmap-cubic"] = 2  # over many laps its vectors would wind up, and the motion run wild
_BY_SPAN = ("hold", "linear", "slerp", "nlerp", "expmap-slerp", "expmap-linear-reparameterised")
# These choose a pole from all their keys, sweep until all have settled, or wind up from the first.
_SHAPED_AS_A_WHOLE = ("rational", "rotation-spline", "expmap-cubic")


def reach(name: str) -> int | None:
    """How many keys beyond a span's own two shape it, to within rounding; None if any key may."""
    return 0 if name in _BY_SPAN else None if name in _SHAPED_AS_A_WHOLE else _REACH.get(name)


def fit(curve: Curve, keys: Keys, loop: Loop | None = None) -> Fitted:
    """The curve of these keys; with a `loop`, joined end to start."""
    known = (ROTATION_CURVES if keys.values.shape[-1] == 4 else VALUE_CURVES) | _STEP_CURVES
    if curve.name not in known:
        raise UsageError(
            f"this track cannot follow the curve {quoted(curve.name)}{near_match(curve.name, known)}"
        )
    for name, value in curve.options:
        if name != "tension" or curve.name not in WITH_TENSION:
            raise UsageError(f"a {curve.name} curve has no option {quoted(name)}")
        if not -1 <= value <= 1:
            raise UsageError(f"tension is a number from -1 to 1, not {value:g}")
    fitter = partial(known[curve.name], **dict(curve.options))
    return fitter(keys) if loop is None else looped(fitter, keys, loop, _REACH.get(curve.name, 0))


def of_track(track: Track) -> Fitted:
    """One track's curve, which gives `(times, width)`. It does not wrap."""
    tangents = None if track.tangents is None else track.tangents[:, None]
    fitted = fit(track.curve, Keys(track.times, track.values[:, None], tangents))
    return lambda at: fitted(at)[:, 0]
