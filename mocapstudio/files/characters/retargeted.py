"""Writing motion that was put onto a glTF character into that character's file."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from mocapstudio.files.characters.writing import is_character, write_character
from mocapstudio.formats.gltf.asset import Asset
from mocapstudio.formats.gltf.hierarchy import Hierarchy
from mocapstudio.formats.gltf.rewriting import new_animation, with_animations
from mocapstudio.model.animation import Animation, Part
from mocapstudio.model.clip import Clip
from mocapstudio.model.matches import Match
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.problems import counted, notice, warn


def write_onto_character(motions: Mapping[str, Animation | Clip], match: Match, output: Path) -> bool:
    """With these, by name, in place of its animations. False, with nothing written, if it cannot be kept."""
    if match.character is None or not (is_character(match.character) and is_character(output)):
        return False
    asset = Asset(match.character)
    hierarchy = Hierarchy(asset)
    if not all(_is_on(hierarchy, motion.skeleton) for motion in motions.values()):
        warn(f"the motion is not on {match.character.name}'s skeleton alone, so its meshes are left out")
        return False
    if count := len(asset.document.animations):
        notice(f"the motion replaces the character's {counted(count, 'animation')}")
    animations = [new_animation(hierarchy, motion, name) for name, motion in motions.items()]
    # Blender and some engines leave a part that has no channel where the last animation had it.
    moved = {part for animation in animations for part in animation.channels}
    animations = [
        new if moved == set(new.channels) else new_animation(hierarchy, motion, new.name, always=moved)
        for new, motion in zip(animations, motions.values(), strict=True)
    ]
    write_character(asset, with_animations(asset, animations, output))
    return True


def _is_on(hierarchy: Hierarchy, skeleton: Skeleton) -> bool:
    is_same = [joint.id for joint in skeleton.joints] == hierarchy.nodes
    return is_same and np.allclose(skeleton.offsets, hierarchy.rest[Part.TRANSLATION])
