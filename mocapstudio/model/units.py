"""Units of length. Where a file states none, the user gives it, or it is guessed from the skeleton."""

import math
from typing import NamedTuple

import numpy as np

from mocapstudio.maths.arrays import Floats, Ints, frozen_ints
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.marker_sets import gathered
from mocapstudio.model.roots import figure_roots, in_figures
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.problems import UsageError, near_match, notice, quoted, warn

CENTIMETRES = {"mm": 0.1, "cm": 1.0, "dm": 10.0, "m": 100.0, "in": 2.54, "cmu": 5.6444}
_SPELLED_OUT = {
    **{f"{prefix}{metre}{s}": unit
       for prefix, unit in (("milli", "mm"), ("centi", "cm"), ("deci", "dm"), ("", "m"))
       for metre in ("metre", "meter") for s in ("", "s")},
    "inch": "in",
    "inches": "in",
}  # fmt: skip
UNIT_WORDS = (*CENTIMETRES, *_SPELLED_OUT)

# An adult's longest run of bones, from toe to fingertip.
_HUMAN_SPAN_CM = 230.0
_SPAN_OVER_HEIGHT = 1.35  # for markers, which have no bones
_GUESSES = (*CENTIMETRES, "0.0254")  # a hundredth of an inch has no name, but exporters use it
_WORST_FIT = 2.0  # times an adult's size, or that part of it


class Unit(NamedTuple):
    name: str  # as `--unit` takes it
    centimetres: float

    @property
    def spoken(self) -> str:
        """For the middle of a sentence, where "in" would read as a slip."""
        if self.name not in CENTIMETRES:
            return f"{self.name} cm"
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


def unit_of(centimetres: float) -> Unit:
    """By its name, if it has one."""
    names = (name for name, size in CENTIMETRES.items() if math.isclose(size, centimetres))
    return parse_unit(next(names, centimetres))


def bone_ends(skeleton: Skeleton) -> Ints:
    """The nodes that a bone leads to: all but the figures' roots, and the nodes that place those."""
    return frozen_ints(np.flatnonzero(figure_roots(skeleton) != np.arange(len(skeleton))))


def spread_poses(motion: Motion, count: int) -> Clip:
    """Up to `count` evenly spread frames, with no gaps, or the rest pose if there are none."""
    if not motion.frame_count:
        return Clip.at_rest(motion.skeleton)
    return gathered(motion.at(np.unique(np.linspace(0, motion.frame_count - 1, count, dtype=int))))


def spread_positions(motion: Motion, count: int) -> Floats:
    return spread_poses(motion, count).positions()


def bone_lengths(skeleton: Skeleton, positions: Floats) -> Floats:
    """For each node, the usual length of the bone that leads to it; zero if none does."""
    ends, lengths = bone_ends(skeleton), np.zeros(len(skeleton))
    with np.errstate(all="ignore"):
        bones = positions[:, ends] - positions[:, skeleton.parents[ends]]
        lengths[ends] = np.median(np.linalg.norm(bones, axis=-1), axis=0)
    return lengths


def skeleton_span(clip: Motion) -> float:
    """The longest run of bones from one node of a figure to another, in file units. No pose changes it."""
    skeleton = clip.skeleton
    if skeleton.is_marker_set:
        return _SPAN_OVER_HEIGHT * float(
            np.percentile(np.ptp(spread_positions(clip, 25), axis=1).max(axis=1), 75)
        )
    lengths = np.where(in_figures(skeleton), bone_lengths(skeleton, spread_positions(clip, 9)), 0).tolist()
    reach, span = [0.0] * len(skeleton), 0.0
    for node in bone_ends(skeleton)[::-1]:
        parent = skeleton.parents[node]
        span = max(span, reach[parent] + reach[node] + lengths[node])
        reach[parent] = max(reach[parent], reach[node] + lengths[node])
    return span


def stated_unit(clip: Motion) -> Unit | None:
    return parse_unit(clip.origin.unit) if isinstance(clip, Clip) and clip.origin.unit else None


@np.errstate(all="ignore")  # lengths that overflow are reported by whatever uses them
def guess_unit(clip: Motion) -> Unit:
    """The unit that the file states, or else the known one that brings it nearest to an adult's size."""
    if stated := stated_unit(clip):
        return stated
    span = skeleton_span(clip)
    if not 0 < span < math.inf:
        return parse_unit("cm")
    wanted = math.log(_HUMAN_SPAN_CM) - math.log(span)
    return min(map(parse_unit, _GUESSES), key=lambda unit: abs(math.log(unit.centimetres) - wanted))


@np.errstate(all="ignore")
def size_over_adult(clip: Motion, unit: Unit) -> float:
    """Its size in that unit, over an adult's. Zero unless it has the tips of a whole figure."""
    return skeleton_span(clip) * unit.centimetres / _HUMAN_SPAN_CM if len(clip.skeleton.tips) >= 5 else 0.0


def real_unit(clip: Motion, unit: str | float | None) -> Unit:
    """The unit given or stated, or else a guess with a notice, for a job that needs real lengths."""
    if known := stated_unit(clip) if unit is None else parse_unit(unit):
        return known
    guess = guess_unit(clip)
    told = f"the file's unit is taken to be {guess.spoken}"
    if (fit := size_over_adult(clip, guess)) and not 1 / _WORST_FIT < fit < _WORST_FIT:
        warn(f"no known unit fits: {told}, which gives {fit:.2g} times an adult's size (--unit sets it)")
    else:
        notice(f"{told}, from the skeleton's size (--unit sets it)")
    return guess
