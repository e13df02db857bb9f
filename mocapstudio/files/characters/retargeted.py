"""Writing motion that was put onto a glTF character into that character's file."""

from pathlib import Path

import numpy as np

from mocapstudio.files.characters.writing import is_character, write_character
from mocapstudio.formats.gltf.asset import Asset
from mocapstudio.formats.gltf.hierarchy import Hierarchy
from mocapstudio.formats.gltf.rewriting import new_animation, with_animations
from mocapstudio.model.animation import Animation, Part
from mocapstudio.model.clip import Clip
from mocapstudio.model.matches import Match
from mocapstudio.problems import counted, notice, warn


def write_onto_character(motion: Animation | Clip, match: Match, output: Path, name: str) -> bool:
    """With `motion` in place of its own animations. False, with nothing written, if there is no such file."""
    if match.character is None or not (is_character(match.character) and is_character(output)):
        return False
    asset = Asset(match.character)
    hierarchy, skeleton = Hierarchy(asset), motion.skeleton
    is_same = [joint.id for joint in skeleton.joints] == hierarchy.nodes
    if not (is_same and np.allclose(skeleton.offsets, hierarchy.rest[Part.TRANSLATION])):
        warn(f"the motion is not on {match.character.name}'s skeleton alone, so its meshes are left out")
        return False
    if count := len(asset.document.animations):
        notice(f"the motion replaces the character's {counted(count, 'animation')}")
    animation = new_animation(hierarchy, motion, name or output.stem)
    write_character(asset, with_animations(asset, [animation], output))
    return True
