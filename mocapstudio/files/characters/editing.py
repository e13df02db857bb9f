"""Putting edited keys, and new names for its joints, back into a character."""

from pathlib import Path

from mocapstudio.files.characters.source import CANNOT_CUT
from mocapstudio.files.characters.writing import write_character
from mocapstudio.formats.gltf.asset import Asset
from mocapstudio.formats.gltf.hierarchy import Hierarchy, moved_by
from mocapstudio.formats.gltf.reading import read_channels
from mocapstudio.formats.gltf.rewriting import new_animation, with_animations
from mocapstudio.model.animation import Animation
from mocapstudio.model.clip import Clip, Origin
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.problems import UsageError


def write_renamed(path: Path, skeleton: Skeleton, output: Path) -> None:
    """The character in `path`, with the names that its joints have in `skeleton`."""
    asset = Asset(path)
    names, kept = _new_names(Hierarchy(asset), skeleton), range(len(asset.document.animations))
    write_character(asset, with_animations(asset, kept, output, names=names))


def write_edited(path: Path, origin: Origin, keys: Animation | Clip, is_cut: bool, output: Path) -> None:
    """The character in `path`, with `keys` in place of the animation read, and their joints' names."""
    assert origin.animation is not None
    asset, index = Asset(path), origin.animations.index(origin.animation)
    hierarchy, listed = Hierarchy(asset), asset.document.animations
    channels, grid = read_channels(asset, hierarchy, index)
    targets = [moved_by(channel) for channel in listed[index].channels]
    if is_cut and set(targets) - set(channels):
        raise UsageError(CANNOT_CUT)

    new = new_animation(hierarchy, keys, start=0.0 if is_cut else grid.start, always=channels)
    carried = [] if is_cut else [n for n, target in enumerate(targets) if target not in new.channels]
    new = new._replace(replaces=index, carried=carried)
    animations = [new if number == index else number for number in range(len(listed))]
    names = _new_names(hierarchy, keys.skeleton)
    write_character(asset, with_animations(asset, animations, output, names=names))


def _new_names(hierarchy: Hierarchy, skeleton: Skeleton) -> dict[int, str]:
    old = dict(zip(hierarchy.nodes, hierarchy.names, strict=True))
    return {joint.id: joint.name for joint in skeleton.joints if old.get(joint.id, joint.name) != joint.name}
