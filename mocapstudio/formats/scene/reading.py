"""Reading a scene. Each line starts with a keyword, and indentation is only for the eye."""

import math
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from mocapstudio.formats import text
from mocapstudio.formats.files import PathLike, located, read_bytes
from mocapstudio.formats.scene.words import LEFT_OUT, VERSION, arguments, keyword, number, one_of, split
from mocapstudio.model.animation import Curve, Track
from mocapstudio.model.channels import Channel
from mocapstudio.model.sizes import MAX_FRAMES, MAX_MADE_POSES, MAX_NODES, too_large
from mocapstudio.model.skeleton import Vector
from mocapstudio.problems import MocapError, UsageError, near_match, quoted, warn
from mocapstudio.props.keys import unused_by_wrap
from mocapstudio.props.scene import (
    CHANNEL_NAMES,
    CHANNELS,
    PROPERTIES,
    REST,
    ParentCycle,
    Prop,
    Scene,
    named_curve,
)

_MAX_BYTES = 64 << 20
_HEADER = ("version", "fps", "frames")
_SETTINGS = ("parent", "size", "colour", "texture", "glow", "axis", "curve", "wrap")
_KEYWORDS = (*_HEADER, "object", *_SETTINGS, "key", *PROPERTIES, "channel", "point")
_SWITCH = {"on": True, "off": False, "true": True, "false": False, "yes": True, "no": False}
_CHANNEL_OF = {name: channel for channel, name in CHANNEL_NAMES.items()}


def read_scene(path: PathLike, encoding: str | None = None) -> Scene:
    """The scene in a `*.scene` file. A mistake raises `MocapError` with its line."""
    content = text.decode(read_bytes(path, _MAX_BYTES), path, encoding)
    return parse_scene(re.split(r"\r*\n|\r", content.rstrip("\x1a")), path, Path(path).parent)


def parse_scene(lines: Iterable[str], source: PathLike, folder: PathLike) -> Scene:
    """Messages name `source`, and textures are found from `folder`."""
    reader = _Reader(source, Path(folder).absolute())
    for line, content in enumerate(lines, 1):
        with reader.at(line):
            if words := split(content.lstrip("\ufeff")):
                reader.read(one_of(words[0], _KEYWORDS, "a keyword"), words[1:])
    return reader.finish()


@dataclass
class _OwnChannel:
    line: int
    curve: Curve | None
    wrap: bool | None
    points: dict[float, float] = field(default_factory=dict)


@dataclass
class _Object:
    prop: Prop
    line: int
    parent: str | None = None  # an object's name, which may come later in the file
    lines: dict[str, int] = field(default_factory=dict)  # where each setting is
    placed: dict[Channel, float] = field(default_factory=dict)  # the values given before any key
    keys: dict[float, dict[Channel, float]] = field(default_factory=dict)
    own: dict[Channel, _OwnChannel] = field(default_factory=dict)


class _Reader:
    def __init__(self, source: PathLike, folder: Path) -> None:
        self._source, self._folder, self._line = source, folder, 0
        self._timing = Scene()
        self._header: dict[str, int] = {}
        self._objects: dict[str, _Object] = {}
        self._block: dict[Channel, float] | _OwnChannel = {}  # the key or channel being filled

    @contextmanager
    def at(self, line: int) -> Iterator[None]:
        self._line = line
        try:
            yield
        except UsageError as error:
            raise MocapError(located(self._source, line, str(error))) from None

    def read(self, name: str, words: list[str]) -> None:
        if name in _HEADER:
            self._once(name, self._header)
            self._read_header(name, words)
        elif name == "object":
            self._read_object(words)
        elif not self._objects:
            raise UsageError(f"{name} belongs to an object; start one first, such as 'object ball sphere'")
        elif name in _SETTINGS:
            self._once(name, self._current.lines)
            self._current.prop = self._with_setting(self._current.prop, name, words)
        elif name == "key":
            if (frame := number(*arguments(name, words, 1))) in self._current.keys:
                raise UsageError(f"{quoted(self._current.prop.name)} already has a key on frame {frame:g}")
            self._block = self._current.keys[frame] = {}
        elif name == "channel":
            self._read_channel(words)
        elif name == "point":
            self._read_point(*map(number, arguments(name, words, 2)))
        else:
            self._read_values(name, words)

    def _once(self, name: str, lines: dict[str, int]) -> None:
        if name in lines:
            raise UsageError(f"{name} is already set on line {lines[name]}")
        lines[name] = self._line

    def _read_header(self, name: str, words: list[str]) -> None:
        value = number(*arguments(name, words, 1))
        if name == "fps":
            self._timing = replace(self._timing, fps=value)
        elif value < 1 or not value.is_integer():
            raise UsageError(f"{name} is a whole number from 1 up, not {value:g}")
        elif name == "frames":
            self._timing = replace(self._timing, frame_count=int(value))
        elif value > VERSION:
            cause = f"it was saved by a newer mocapstudio (format {value:g}; this one reads up to {VERSION})"
            raise UsageError(f"{cause}, so update to open it")

    def _read_object(self, words: list[str]) -> None:
        if len(words) < 2:
            raise UsageError("an object needs a name and a shape, such as 'object ball sphere'")
        name, shape, *rest = words
        if name in self._objects:
            raise UsageError(f"there is already an object {quoted(name)}, on line {self._objects[name].line}")
        if len(self._objects) == MAX_NODES:
            raise UsageError(f"the scene has more objects than the limit of {MAX_NODES:,}")
        self._current = _Object(Prop(len(self._objects), name, keyword(shape)), self._line)
        self._objects[name], self._block = self._current, self._current.placed
        if rest:
            self.read(one_of(rest[0], ["parent"], "what can follow a shape"), rest[1:])

    def _with_setting(self, prop: Prop, name: str, words: list[str]) -> Prop:
        match name, words:
            case "parent", [parent]:
                self._current.parent = parent
                return prop
            case "parent", [kind, joint] if keyword(kind) == "joint":
                return replace(prop, parent=joint)
            case "parent", _:
                raise UsageError("write 'parent NAME' or 'parent joint NAME', and quote a name with spaces")
            case "size", _:
                return replace(prop, size=_vector(arguments(name, words, 1, 3)))
            case "axis", _:
                return replace(prop, axis=_vector(arguments(name, words, 3)))
            case "glow", _:
                return replace(prop, glow=number(*arguments(name, words, 1)))
            case "colour", _:
                return replace(prop, colour=_colour(words))
            case "texture", [_, *_]:
                image = " ".join(words).replace("\\", "/")
                prop = replace(prop, texture=os.path.normpath(self._folder / image))
                if not os.path.isfile(str(prop.texture)):  # noqa: PTH113 (Path.is_file raises on a long name)
                    self._warn(self._line, f"there is no image {quoted(image)}, so the colour is drawn")
                return prop
            case "curve", [_, *_]:
                return replace(prop, curve=_curve(words))
            case "wrap", _:
                return replace(prop, wrap=_switch(words))
        raise UsageError(f"{name} needs a {'curve type' if name == 'curve' else 'file name'} after it")

    def _read_values(self, name: str, words: list[str]) -> None:
        if isinstance(self._block, _OwnChannel):
            raise UsageError(f"{name} belongs to a key; a channel takes 'point FRAME VALUE'")
        channels = PROPERTIES[name]
        if name == "rotate" and len(words) in (1, 4):
            with_axis = "; to turn about an axis, set 'axis X Y Z' and key 'angle DEGREES'"
            if words[0].count(",") != 2:
                raise UsageError(f"rotate takes 3 numbers, not {len(words)}{with_axis}")
        words = arguments(name, words, *((1, 3) if name == "scale" else (len(channels),)))
        for channel, word in zip(channels, words * (len(channels) // len(words)), strict=True):
            if word != LEFT_OUT:
                if channel in self._block:
                    raise UsageError(f"this key already has a {name}; is a 'key FRAME' line missing?")
                self._block[channel] = number(word)

    def _read_channel(self, words: list[str]) -> None:
        if not words:
            raise UsageError("channel needs a name after it, such as translate.x")
        channel, rest = _CHANNEL_OF[one_of(words[0], _CHANNEL_OF, "a channel")], [*map(keyword, words[1:])]
        self._once(CHANNEL_NAMES[channel], self._current.lines)
        cut = rest.index("wrap") if "wrap" in rest else len(rest)
        curve, wrap = _curve(rest[:cut]) if cut else None, _switch(rest[cut + 1 :]) if rest[cut:] else None
        self._block = self._current.own[channel] = _OwnChannel(self._line, curve, wrap)

    def _read_point(self, frame: float, value: float) -> None:
        if not isinstance(self._block, _OwnChannel):
            raise UsageError("point belongs to a channel; start one first, such as 'channel translate.x'")
        if frame in self._block.points:
            raise UsageError(f"this channel already has a point on frame {frame:g}")
        self._block.points[frame] = value

    def finish(self) -> Scene:
        if not self._objects and not self._header:
            raise MocapError(located(self._source, None, "the file is empty"))
        objects = list(self._objects.values())
        props = tuple(replace(o.prop, parent=self._parent(o), tracks=self._tracks(o)) for o in objects)
        frame_count = self._timing.frame_count
        if "frames" not in self._header:
            last = max((track.times[-1] for prop in props for track in prop.tracks), default=0)
            frame_count = min(max(math.ceil(last), 0) + 1, MAX_FRAMES)
        if cause := too_large(frame_count, len(props), MAX_MADE_POSES):
            raise MocapError(located(self._source, self._header.get("frames"), cause))
        try:
            scene = Scene(props, self._timing.fps, frame_count)
        except ParentCycle as error:
            raise MocapError(
                located(self._source, objects[error.prop.id].lines["parent"], str(error))
            ) from None
        for found, prop in zip(objects, props, strict=True):
            if note := unused_by_wrap(scene, prop):
                self._warn(found.line, note)
        return scene

    def _parent(self, found: _Object) -> int | str | None:
        if found.parent in self._objects:
            return self._objects[found.parent].prop.id
        if found.parent is None or keyword(found.parent) == "world":
            return found.prop.parent
        hint = near_match(found.parent, self._objects) or " (for a figure's joint, write 'parent joint NAME')"
        raise MocapError(
            located(self._source, found.lines["parent"], f"there is no object {quoted(found.parent)}{hint}")
        )

    def _tracks(self, found: _Object) -> tuple[Track, ...]:
        if not (found.keys or found.placed or found.own):
            return ()
        own_frames = [frame for own in found.own.values() for frame in own.points]
        keys, prop, tracks = found.keys or {min(own_frames, default=0.0): {}}, found.prop, []
        for channel, rest in zip(CHANNELS, REST, strict=True):
            own = found.own.get(channel, _OwnChannel(found.line, None, None))
            points, value = dict(sorted(own.points.items())), found.placed.get(channel, rest)
            if points and any(channel in key for key in (found.placed, *keys.values())):
                cause = (
                    f"{CHANNEL_NAMES[channel]} has points of its own, so keys must give '{LEFT_OUT}' for it"
                )
                raise MocapError(located(self._source, own.line, cause))
            for frame in [] if points else sorted(keys):
                value = points[frame] = keys[frame].get(channel, value)
            times, values = np.array(list(points)), np.array(list(points.values()))[:, None]
            wrap = prop.wrap if own.wrap is None else own.wrap
            tracks.append(Track(prop.id, channel, times, values, own.curve or prop.curve, wrap=wrap))
        return tuple(tracks)

    def _warn(self, line: int, cause: str) -> None:
        warn(located(self._source, line, cause))


def _vector(words: list[str]) -> Vector:
    x, y, z = map(number, words * (3 // len(words)))
    return x, y, z


def _colour(words: list[str]) -> Vector:
    if len(words) == 1 and "," not in words[0]:
        if not re.fullmatch(r"#[0-9a-fA-F]{6}", words[0]):
            raise UsageError(f"a colour is three numbers from 0 to 1, or #rrggbb, not {quoted(words[0])}")
        red, green, blue = bytes.fromhex(words[0][1:])
        return red / 255, green / 255, blue / 255
    return _vector(arguments("colour", words, 3))


def _curve(words: list[str]) -> Curve:
    name, *rest = map(keyword, words)
    if rest:
        one_of(rest[0], ["tension"], "an option of a curve")
    return named_curve(name, number(*arguments("tension", rest[1:], 1)) if rest else 0.0)


def _switch(words: list[str]) -> bool:
    return _SWITCH[one_of(" ".join(words) or "on", _SWITCH, "a setting of wrap")]
