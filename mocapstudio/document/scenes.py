"""A scene to and from its saved form: the lines of its `*.scene` text, which carry their own version."""

from collections.abc import Iterable
from pathlib import Path

from mocapstudio.formats.files import PathLike
from mocapstudio.formats.scene.reading import parse_scene
from mocapstudio.formats.scene.writing import scene_lines
from mocapstudio.props.scene import Scene

SavedScene = tuple[str, ...]


def saved_scene(scene: Scene, document: PathLike) -> SavedScene:
    """Textures are named from the folder of `document`, the file that will hold the lines."""
    return tuple(line for line in scene_lines(scene, Path(document).parent) if line)


def restored_scene(saved: Iterable[str], document: PathLike) -> Scene:
    return parse_scene(saved, f"the scene in {document}", Path(document).parent)
