"""Units of length. BVH has none, so a file's unit is given by the user or guessed from its skeleton."""

import math
from typing import NamedTuple

import numpy as np

from mocapstudio.maths.arrays import Floats, Ints, frozen_ints
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.problems import UsageError, near_match, notice, quoted

CENTIMETRES = {"mm": 0.1, "cm": 1.0, "dm": 10.0, "m": 100.0, "in": 2.54, "cmu": 5.6444}
_SPELLED_OUT = {
    **{f"{prefix}{metre}{s}": unit
       for prefix, unit in (("milli", "mm"), ("centi", "cm"), ("deci", "dm"), ("", "m"))
       for metre in ("metre", "meter") for s in ("", "s")},
    "inch": "in",
    "inches": "in",
}  # fmt: skip

# An adult's longest run of bones, from toe to fingertip.
_HUMAN_SPAN_CM = 230.0


class Unit(NamedTuple):
    name: str  # as `--unit` takes it
    centimetres: float

    @property
    def spoken(self) -> str:
        """For the middle of a sentence, where "in" would read as a slip."""
        return "inches" if self.name == "in" else self.name


def parse_unit(unit: str | float) -> Unit:
    """'mm', 'cm', 'dm', 'm', 'in', 'cmu', or a number of centimetres."""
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
    """The nodes that a bone leads to: all but the roots, and a body that a root just places in the world."""

    def is_placed_body(node: int, parent: int) -> bool:
        is_only_child_of_root = skeleton.parents[parent] < 0 and len(skeleton.children[parent]) == 1
        moves = any(channel.moves for channel in skeleton.joints[node].channels)
        return bool(is_only_child_of_root and moves and len(skeleton.children[node]) > 1)

    parents = skeleton.parents.tolist()
    return frozen_ints(
        [n for n, parent in enumerate(parents) if parent >= 0 and not is_placed_body(n, parent)]
    )


def spread_positions(motion: Motion, count: int) -> Floats:
    """World positions on up to `count` evenly spread frames, or at rest if there are none."""
    if not motion.frame_count:
        return Clip.at_rest(motion.skeleton).positions()
    return motion.at(np.unique(np.linspace(0, motion.frame_count - 1, count, dtype=int))).positions()


def bone_lengths(skeleton: Skeleton, positions: Floats) -> Floats:
    """For each node, the usual length of the bone that leads to it; zero if none does."""
    ends, lengths = bone_ends(skeleton), np.zeros(len(skeleton))
    with np.errstate(all="ignore"):
        bones = positions[:, ends] - positions[:, skeleton.parents[ends]]
        lengths[ends] = np.median(np.linalg.norm(bones, axis=-1), axis=0)
    return lengths


def skeleton_span(clip: Motion) -> float:
    """The longest run of bones from one node to another, in file units. No pose changes it."""
    skeleton = clip.skeleton
    lengths = bone_lengths(skeleton, spread_positions(clip, 9)).tolist()
    reach, span = [0.0] * len(skeleton), 0.0
    for node in bone_ends(skeleton)[::-1]:
        parent = skeleton.parents[node]
        span = max(span, reach[parent] + reach[node] + lengths[node])
        reach[parent] = max(reach[parent], reach[node] + lengths[node])
    return span


@np.errstate(all="ignore")  # lengths that overflow are reported by whatever uses them
def guess_unit(clip: Motion) -> Unit:
    """The named unit that makes the skeleton nearest to an adult's size."""
    span = skeleton_span(clip)
    if not 0 < span < math.inf:
        return parse_unit("cm")
    wanted = math.log(_HUMAN_SPAN_CM) - math.log(span)
    return parse_unit(min(CENTIMETRES, key=lambda name: abs(math.log(CENTIMETRES[name]) - wanted)))


def real_unit(clip: Motion, unit: str | float | None) -> Unit:
    """The unit given, or else a guess with a notice, for a job that needs real lengths."""
    if unit is not None:
        return parse_unit(unit)
    guess = guess_unit(clip)
    notice(f"the file's unit is taken to be {guess.spoken}, from the skeleton's size (--unit sets it)")
    return guess
