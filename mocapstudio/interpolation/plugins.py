"""A user's own function as a method: what it is given, and the checks on what it returns."""

import itertools
import re
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, overload

import numpy as np

from mocapstudio.interpolation.methods import BUILT_IN, METHODS, KeySamples, Method, MethodError, Settings
from mocapstudio.maths import quaternions, splines
from mocapstudio.maths.arrays import Floats, Ints, frozen
from mocapstudio.model.animation import Animation, Curve, Part, Track
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.problems import MocapError, UsageError, printable, quoted

Function = TypeVar("Function", bound=Callable[..., Any])

_NAME = re.compile(r"[^\W\d_][\w.+-]*")
_RESERVED = ("all", "original", "reduced")
_LARGEST = 1e100  # errors are squared, and must not overflow


@dataclass(frozen=True, eq=False, kw_only=True)
class KeyPoses:
    """All that a plugin sees. The arrays are its own copies, and context frames come as keys side by side."""

    skeleton: Skeleton
    frame_time: float  # seconds
    key_frames: Ints  # (keys,), increasing
    rotations: Floats  # (keys, nodes, 4): local xyzw quaternions, each step between keys the short way
    translations: Floats  # (keys, nodes, 3): local
    frames: Ints  # the frames to return: every one from the first key to the last, the keys included


@dataclass(frozen=True)
class Plugin(Method):
    function: Callable[[KeyPoses], Any] = field(kw_only=True)

    def animate(self, keys: KeySamples, settings: Settings) -> Animation:
        times, poses, frame_count = keys
        frames = np.union1d(times, np.arange(np.ceil(times[0]), times[-1]))
        kind = np.float64 if (times % 1).any() else np.int64  # a drawn figure's keys may be between frames
        given = KeyPoses(
            skeleton=poses.skeleton,
            frame_time=poses.frame_time,
            key_frames=times.astype(kind),
            rotations=quaternions.sign_aligned(poses.rotations),
            translations=poses.translations.copy(),
            frames=frames.astype(kind),
        )
        rotations, translations = poses.rotations, poses.translations
        if len(times) > 1:
            with guarded(lambda cause: MethodError(self.name, cause)):
                made = self.function(given)
                is_pair = isinstance(made, tuple | list) and len(made) == 2
                arrays = [np.asarray(part) for part in made] if is_pair else None
            if arrays is None:
                kind_name = "nothing" if made is None else f"a {type(made).__name__}"
                raise MethodError(self.name, f"it returned {kind_name}, not (rotations, translations)")
            rotations = self._checked("rotations", arrays[0], 4, frames, poses.skeleton)
            translations = self._checked("translations", arrays[1], 3, frames, poses.skeleton)
        tracks = list(_dense_tracks(poses.skeleton, frozen(frames), rotations, translations))
        if poses.scales is not None:
            for node, joint in enumerate(poses.skeleton.joints):
                scales = splines.linear(times, poses.scales[:, node], frames)
                tracks.append(Track(joint.id, Part.SCALE, frames, scales, Curve("linear")))
        return Animation(poses.skeleton, poses.frame_time, frame_count, tuple(tracks), times)

    def _checked(
        self, what: str, array: np.ndarray, width: int, frames: Floats, skeleton: Skeleton
    ) -> Floats:
        if array.dtype.kind not in "fiu":
            raise MethodError(self.name, f"its {what} are not an array of real numbers")
        if array.shape != (wanted := (len(frames), len(skeleton), width)):
            raise MethodError(
                self.name,
                f"its {what} have the shape {array.shape}, and (frames, nodes, {width}) is {wanted}",
            )

        def refuse(faulty: np.ndarray, fault: str) -> None:
            if faulty.any():
                row, node = np.unravel_index(faulty.argmax(), faulty.shape)[:2]
                where = f"joint {quoted(skeleton.names[node])}, frame {frames[row]:g}"
                raise MethodError(self.name, f"its {what} hold {fault}, first at {where}")

        values = np.array(array, np.float64)
        refuse(~np.isfinite(values), "NaN or infinity")
        refuse(np.abs(values) > _LARGEST, "a number too large to compute with")
        if width == 3:
            return values
        refuse(quaternions.dot(values, values) < 1e-24, "a zero quaternion")
        return quaternions.normalised(values)


def _dense_tracks(
    skeleton: Skeleton, frames: Floats, rotations: Floats, translations: Floats
) -> Iterator[Track]:
    """A key on every frame, for whatever has channels or was moved from its rest."""
    for node, joint in enumerate(skeleton.joints):
        if any(c.turns for c in joint.channels) or (rotations[:, node] != joint.rest_rotation).any():
            yield Track(joint.id, Part.ROTATION, frames, rotations[:, node], Curve("slerp"))
        if any(c.moves for c in joint.channels) or (translations[:, node] != joint.offset).any():
            yield Track(joint.id, Part.TRANSLATION, frames, translations[:, node], Curve("linear"))


@contextmanager
def guarded(failure: Callable[[str], MocapError]) -> Iterator[None]:
    """Runs a user's code, and turns whatever it raises, but for Ctrl-C, into `failure(cause)`."""
    try:
        with np.errstate(all="ignore"):
            yield
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        if isinstance(error, SystemExit):
            cause = f"it called sys.exit({error.code!r})"
        else:
            kind = "" if isinstance(error, MocapError) else f"{type(error).__name__}: "
            cause = f"{kind}{str(error)[:300]}".removesuffix(": ")
        package = str(Path(__file__).parents[1])
        places = [
            place
            for place in traceback.extract_tb(error.__traceback__)
            if not place.filename.startswith((package, "<")) and Path(place.filename).name != "contextlib.py"
        ]
        own = [place for place in places if place.filename == places[0].filename]
        where = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
        raise failure(printable(cause + where)) from error


def plugin_name(text: str) -> str:
    return text.strip().lower().replace("_", "-")


def register(function: Callable[[KeyPoses], Any], name: str) -> Plugin:
    """A function of the same name takes the place of an earlier one, as when a notebook's cell runs again."""
    plugin = METHODS[plugin_name(name)] = _plugin(function, plugin_name(name))
    return plugin


def plugin_for(function: Callable[[KeyPoses], Any]) -> Plugin:
    """The method that a function already is, or else one under a name that no other has."""
    for known in METHODS.values():
        if isinstance(known, Plugin) and known.function is function:
            return known
    stem = plugin_name(getattr(function, "__name__", type(function).__name__).strip("<>_")) or "method"
    names = (f"{stem}-{number}" if number > 1 else stem for number in itertools.count(1))
    return _plugin(function, next(name for name in names if name not in METHODS and name not in _RESERVED))


def _plugin(function: Callable[[KeyPoses], Any], name: str) -> Plugin:
    if not _NAME.fullmatch(name):
        raise UsageError(
            f"a method's name is a letter, then letters, digits, '-', '.' or '+', not {quoted(name)}"
        )
    if name in BUILT_IN or name in _RESERVED:
        raise UsageError(f"the name {quoted(name)} is taken by mocapstudio itself; give your method another")
    summary = (getattr(function, "__doc__", None) or "").strip().partition("\n")[0].removesuffix(".")
    return Plugin(name, "other", printable(summary) or "A plugin", "plugin", function=function)


@overload
def method(name: str, /) -> Callable[[Function], Function]: ...
@overload
def method(function: Function, /) -> Function: ...
def method(named: Any, /) -> Any:
    """Make a function a method, under its own name with dashes for underscores, or under the name given.

    It takes a `KeyPoses` and returns local rotations `(frames, nodes, 4)` and translations
    `(frames, nodes, 3)` for `keys.frames`. The quaternions need not be of unit length.

    >>> @mocapstudio.method
    ... def nearest(keys):
    ...     index = abs(keys.frames[:, None] - keys.key_frames).argmin(axis=1)
    ...     return keys.rotations[index], keys.translations[index]
    """

    def registering(function: Function) -> Function:
        register(function, named if isinstance(named, str) else getattr(function, "__name__", ""))
        return function

    return registering if isinstance(named, str) else registering(named)
