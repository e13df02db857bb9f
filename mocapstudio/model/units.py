"""Units of length. BVH has none, so a file's unit is given by the user or guessed from its skeleton."""

import math
from typing import NamedTuple

import numpy as np

from mocapstudio.maths.arrays import Ints, frozen_ints
from mocapstudio.model.clip import Clip
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.problems import UsageError, near_match, notice, quoted

CENTIMETRES = {"mm": 0.1, "cm": 1.0, "m": 100.0, "in": 2.54, "cmu": 5.6444}
_SPELLED_OUT = {
    **{f"{prefix}{metre}{s}": unit for prefix, unit in (("milli", "mm"), ("centi", "cm"), ("", "m"))
       for metre in ("metre", "meter") for s in ("", "s")},
    "inch": "in",
    "inches": "in",
}  # fmt: skip

# An adult's longest run of bones, from toe to fingertip.
_HUMAN_SPAN_CM = 230.0


class Unit(NamedTuple):
    name: str  # as `--unit` takes it
    centimetres: float


def parse_unit(unit: str | float) -> Unit:
    """'mm', 'cm', 'm', 'in', 'cmu', or a number of centimetres."""
    text = str(unit).strip().lower()
    name = _SPELLED_OUT.get(text, text)
    if name in CENTIMETRES:
        return Unit(name, CENTIMETRES[name])
    try:
        if 0 < (centimetres := float(text.removesuffix("cm").replace(",", "."))) < math.inf:
            return Unit(f"{centimetres:.12g}", centimetres)
    except ValueError:
        pass
    raise UsageError(
        f"the unit is one of {', '.join(CENTIMETRES)} or a number of centimetres above zero, "
        f"not {quoted(text)}{near_match(text, CENTIMETRES)}"
    )


def bone_ends(skeleton: Skeleton) -> Ints:
    """The nodes that a bone leads to. A root's only child, if it moves and branches, is a body in the world."""
    return frozen_ints(
        [
            node
            for node, joint in enumerate(skeleton.joints)
            if joint.parent >= 0
            and not (
                skeleton.parents[joint.parent] < 0
                and len(skeleton.children[joint.parent]) == 1
                and len(skeleton.children[node]) > 1
                and any(channel.moves for channel in joint.channels)
            )
        ]
    )


def skeleton_span(clip: Clip) -> float:
    """The longest run of bones from one node to another, in file units. No pose changes it."""
    skeleton = clip.skeleton
    poses = (
        clip.at(np.unique(np.linspace(0, clip.frame_count - 1, 9, dtype=int))) if clip.frame_count else None
    )
    positions = (poses or Clip.at_rest(skeleton)).positions()
    lengths = np.median(np.linalg.norm(positions - positions[:, skeleton.parents], axis=-1), axis=0)
    reach, span = np.zeros(len(skeleton)), 0.0
    for node in bone_ends(skeleton)[::-1]:
        parent = skeleton.parents[node]
        span = max(span, reach[parent] + reach[node] + lengths[node])
        reach[parent] = max(reach[parent], reach[node] + lengths[node])
    return float(span)


def guess_unit(clip: Clip) -> Unit:
    """The named unit that makes the skeleton nearest to an adult's size."""
    span = skeleton_span(clip)
    if not 0 < span < math.inf:
        return parse_unit("cm")
    return parse_unit(
        min(CENTIMETRES, key=lambda name: abs(math.log(span * CENTIMETRES[name] / _HUMAN_SPAN_CM)))
    )


def real_unit(clip: Clip, unit: str | float | None) -> Unit:
    """The unit given, or else a guess with a notice, for a job that needs real lengths."""
    if unit is not None:
        return parse_unit(unit)
    guess = guess_unit(clip)
    notice(f"the file's unit is taken to be {guess.name}, from the skeleton's size (--unit sets it)")
    return guess
