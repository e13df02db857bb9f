"""A user's own function as a method: what it is given, and the checks on what it returns."""

import itertools
import re
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar, overload

import numpy as np

from mocapstudio.interpolation.methods import BUILT_IN, METHODS, KeySamples, Method, MethodError, Settings
from mocapstudio.interpolation.options import Option, options_of
from mocapstudio.maths import quaternions, splines
from mocapstudio.maths.arrays import Floats, Ints, frozen
from mocapstudio.model.animation import Animation, Curve, Part, Track
from mocapstudio.model.sizes import MAX_NUMBER
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.problems import MocapError, UsageError, counted, printable, quoted

Function = TypeVar("Function", bound=Callable[..., Any])

_NAME = re.compile(r"[^\W\d_][\w.+-]*")
_RESERVED = ("all", "original", "reduced")
_BATCH = 64  # windows, unless the plugin asks for another number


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
    function: Callable[..., Any] = field(kw_only=True)
    batch: int = field(default=0, kw_only=True)  # the most windows in a call; 0 if it takes one, unlisted
    takes_any_option: bool = field(default=False, kw_only=True)

    @property
    def takes_options(self) -> bool:
        return bool(self.options) or self.takes_any_option

    def option(self, typed: str) -> Option | None:
        return super().option(typed) or (
            Option(typed.replace("-", "_"), None) if self.takes_any_option else None
        )

    def answering(self, windows: Sequence[KeySamples], settings: Settings) -> list["Plugin"]:
        """For each window, a plugin that gives the answer to it from one call on them all."""
        answers = self._answers([_key_poses(keys) for keys in windows], settings)
        return [replace(self, function=lambda _, made=made, **__: made, batch=0) for made in answers]

    def _answers(self, given: list[KeyPoses], settings: Settings) -> list[Any]:
        options: dict[str, Any] = dict(settings)
        for name, value in settings.items():
            if (option := self.option(name)) and (file := option.file(value)):
                options[name] = file if option.kind is Path else str(file) if str(value)[0] == "~" else value
        for option in self.options:
            if option.is_required and option.name not in options:
                cause = f"it needs the option {option.name}, as in {self.name}:{option.name}=…"
                raise MethodError(self.name, cause)
        count = len(given)
        with guarded(lambda cause: MethodError(self.name, cause)):
            if not self.batch:
                return [self.function(keys, **options) for keys in given]
            made = self.function(given, **options)
            answers = list(made) if isinstance(made, list | tuple | Iterator) else []
            if len(answers) == 2 and all(getattr(part, "ndim", 0) == 4 for part in answers):
                answers = list(zip(*answers, strict=True))
        if len(answers) != count:
            kind = counted(len(answers), "answer") if answers else _described(made)
            cause = (
                f"it returned {kind} for {counted(count, 'window')}, not (rotations, translations) for each"
            )
            raise MethodError(self.name, cause)
        return answers

    def animate(self, keys: KeySamples, settings: Settings) -> Animation:
        times, poses, frame_count = keys
        frames = _frames_between(times)
        rotations, translations = poses.rotations, poses.translations
        if len(times) > 1:
            (made,) = self._answers([_key_poses(keys)], settings)
            with guarded(lambda cause: MethodError(self.name, cause)):
                is_pair = isinstance(made, tuple | list) and len(made) == 2
                arrays = [np.asarray(part) for part in made] if is_pair else None
            if arrays is None:
                raise MethodError(self.name, f"it returned {_described(made)}, not (rotations, translations)")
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
        refuse(np.abs(values) > MAX_NUMBER, "a number too large to compute with")
        if width == 3:
            return values
        refuse(quaternions.dot(values, values) < 1e-24, "a zero quaternion")
        return quaternions.normalised(values)


def _described(made: object) -> str:
    return "nothing" if made is None else f"a {type(made).__name__}"


def _frames_between(times: Floats) -> Floats:
    return np.union1d(times, np.arange(np.ceil(times[0]), times[-1]))


def _key_poses(keys: KeySamples) -> KeyPoses:
    times, poses, _ = keys
    kind = np.float64 if (times % 1).any() else np.int64  # a drawn figure's keys may be between frames
    return KeyPoses(
        skeleton=poses.skeleton,
        frame_time=poses.frame_time,
        key_frames=times.astype(kind),
        rotations=quaternions.sign_aligned(poses.rotations),
        translations=poses.translations.copy(),
        frames=_frames_between(times).astype(kind),
    )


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


def register(function: Callable[..., Any], name: str, batch: int = 0) -> Plugin:
    """A function of the same name takes the place of an earlier one, as when a notebook's cell runs again."""
    plugin = METHODS[plugin_name(name)] = replace(_plugin(function, plugin_name(name)), batch=batch)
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
    options, takes_any = options_of(function)
    summary = printable(summary) or "A plugin"
    return Plugin(
        name, "other", summary, "plugin", None, options, function=function, takes_any_option=takes_any
    )


@overload
def method(name: str | None = None, /, *, batch: bool | int = False) -> Callable[[Function], Function]: ...
@overload
def method(function: Function, /, *, batch: bool | int = False) -> Function: ...
def method(named: Any = None, /, *, batch: bool | int = False) -> Any:
    """Make a function a method, under its own name with dashes for underscores, or under the name given.

    It takes a `KeyPoses` and returns local rotations `(frames, nodes, 4)` and translations
    `(frames, nodes, 3)` for `keys.frames`. The quaternions need not be of unit length. Its other
    parameters are its options, as in `net:checkpoint=a.pt,steps=4`. With `batch`, it takes a list of up to
    that many `KeyPoses`, or 64 for True, and returns a list of those pairs or one pair of stacked arrays.

    >>> @mocapstudio.method
    ... def nearest(keys):
    ...     index = abs(keys.frames[:, None] - keys.key_frames).argmin(axis=1)
    ...     return keys.rotations[index], keys.translations[index]
    """

    if not isinstance(batch, int) or batch < 0:
        raise UsageError(f"batch is True or a number of windows, not {quoted(str(batch))}")

    def registering(function: Function) -> Function:
        name = named if isinstance(named, str) else getattr(function, "__name__", "")
        register(function, name, _BATCH if batch is True else int(batch))
        return function

    return registering if named is None or isinstance(named, str) else registering(named)
