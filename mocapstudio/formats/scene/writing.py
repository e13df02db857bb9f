"""Writing a scene so that it reads back the same, and as a person would have typed it."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from mocapstudio.formats.files import PathLike, located, write_file
from mocapstudio.formats.scene.words import LEFT_OUT, VERSION, as_number, as_word
from mocapstudio.model.animation import Curve
from mocapstudio.problems import MocapError
from mocapstudio.props.scene import CHANNEL_NAMES, CHANNELS, PROPERTIES, REST, Prop, Scene, tension_of

_PLAIN = Prop(0, "plain", "group")


def write_scene(scene: Scene, path: PathLike) -> None:
    content = "".join(f"{line}\n" for line in scene_lines(scene, Path(path).parent))
    try:
        encoded = content.encode()
    except UnicodeError:
        cause = "a texture's name is not UTF-8, so a scene cannot hold it; rename the image or its folder"
        raise MocapError(located(path, None, cause)) from None
    write_file(path, encoded)


def scene_lines(scene: Scene, folder: PathLike) -> list[str]:
    """The scene's text, with its textures named from `folder`."""
    lines = [f"version {VERSION}", f"fps {as_number(scene.fps)}", f"frames {scene.frame_count}"]
    for prop in scene.props:
        heading = f"object {as_word(prop.name)} {prop.shape}"
        if parent := scene.parent_of(prop):
            heading += f" parent {as_word(parent.name)}"
        elif isinstance(prop.parent, str):
            heading += f" parent joint {as_word(prop.parent)}"
        lines += ["", heading, *(f"  {line}" for line in (*_settings(prop, folder), *_motion(prop)))]
    return lines


def _settings(prop: Prop, folder: PathLike) -> Iterator[str]:
    if prop.size != _PLAIN.size:
        yield f"size {_numbers(*(prop.size if len(set(prop.size)) > 1 else prop.size[:1]))}"
    if prop.colour != _PLAIN.colour:
        rounded = bytes(round(part * 255) for part in prop.colour)
        is_exact = tuple(byte / 255 for byte in rounded) == prop.colour
        yield f"colour #{rounded.hex()}" if is_exact else f"colour {_numbers(*prop.colour)}"
    if prop.texture is not None:
        yield f"texture {as_word(_relative(prop.texture, folder))}"
    if prop.glow:
        yield f"glow {_numbers(prop.glow)}"
    if prop.axis != _PLAIN.axis:
        yield f"axis {_numbers(*prop.axis)}"
    if prop.curve != _PLAIN.curve:
        yield f"curve {_curve(prop.curve)}"
    if prop.wrap:
        yield "wrap"


def _motion(prop: Prop) -> Iterator[str]:
    """Keys for the channels that share the commonest times, and points for each of the others."""
    if not prop.tracks:
        return
    tracks = dict(zip(CHANNELS, prop.tracks, strict=True))
    times = {channel: tuple(track.times.tolist()) for channel, track in tracks.items()}
    frames = Counter(times.values()).most_common(1)[0][0]
    carried = {c: rest for c, rest in zip(CHANNELS, REST, strict=True) if times[c] == frames}
    for index, frame in enumerate(frames):
        yield f"key {_numbers(frame)}"
        values = {channel: tracks[channel].values[index, 0] for channel in carried}
        for name, channels in PROPERTIES.items():
            if any(values.get(channel) != carried.get(channel) for channel in channels):
                yield f"  {name} " + " ".join(
                    _numbers(values[c]) if c in values else LEFT_OUT for c in channels
                )
        carried = values
    for channel, track in tracks.items():
        own = f" {_curve(track.curve)}" if track.curve != prop.curve else ""
        own += "" if track.wrap == prop.wrap else " wrap" if track.wrap else " wrap off"
        if own or channel not in carried:
            yield f"channel {CHANNEL_NAMES[channel]}{own}"
        if channel not in carried:
            yield from (f"  point {_numbers(*p)}" for p in zip(track.times, track.values[:, 0], strict=True))


def _curve(curve: Curve) -> str:
    return f"{curve.name} tension {_numbers(tension_of(curve))}" if tension_of(curve) else curve.name


def _numbers(*values: float) -> str:
    return " ".join(map(as_number, values))


def _relative(image: str, folder: PathLike) -> str:
    try:
        return Path(os.path.relpath(image, folder)).as_posix()
    except ValueError:  # on another drive
        return Path(image).as_posix()
