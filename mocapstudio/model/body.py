"""What a skeleton does not say of its figure: unit, up, forward, root, feet and floor."""

import re
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from mocapstudio.maths.arrays import Floats, Ints, frozen, frozen_ints
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.joint_names import own_name
from mocapstudio.model.limbs import Limbs
from mocapstudio.model.marker_sets import bridged
from mocapstudio.model.roots import figure_roots, in_figures, main_root
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.model.units import Unit, guess_unit, parse_unit, spread_positions
from mocapstudio.model.up_axis import AXES, DIRECTIONS, guess_up_axis, nearest_axis, parse_axis

FOOT = "foot|ankle"
_FLOOR_PERCENTILE = 5
_FRAMES_SAMPLED = 2000


class Body:
    """Each trait is the one given, or else is guessed when first asked for. `given` names the former.

    Axes are indices into `AXES`. The floor is found within `frames`, by default from all over the motion.
    """

    def __init__(
        self,
        motion: Motion,
        frames: range | None = None,
        *,
        unit: str | float | None = None,
        up: str | None = None,
        forward: str | None = None,
        feet: Iterable[str] | None = None,
        floor: float | None = None,
        nodes: Iterable[str] | None = None,
    ) -> None:
        self.motion, self.skeleton, self._frames = motion, motion.skeleton, frames

        def named(names: Iterable[str] | None) -> Ints | None:
            return frozen_ints(sorted(set(map(self.skeleton.index, names)))) if names else None

        traits = {
            "nodes": named(nodes),
            "unit": None if unit is None else parse_unit(unit),
            "up": AXES.index(parse_axis(up)) if up else None,
            "forward": AXES.index(parse_axis(forward, "the forward axis")) if forward else None,
            "feet": named(feet),
            "floor": floor,
        }
        given = {name: value for name, value in traits.items() if value is not None}
        self.given = frozenset(given)
        vars(self).update(given)  # where a cached property looks first

    @cached_property
    def nodes(self) -> Ints:
        """Those that count, in scores for one."""
        return frozen_ints(range(len(self.skeleton)))

    @cached_property
    def joints(self) -> Ints:
        """`nodes` without the end sites, unless they all are."""
        return frozen_ints([n for n in self.nodes if not self.skeleton.joints[n].is_end_site] or self.nodes)

    @cached_property
    def unit(self) -> Unit:
        return guess_unit(self.motion)

    @property
    def scale(self) -> float:
        """From file units to those reported, which are centimetres only if the unit was given."""
        return self.unit.centimetres if "unit" in self.given else 1.0

    @cached_property
    def up(self) -> int:
        return AXES.index(guess_up_axis(self.motion))

    @cached_property
    def _limbs(self) -> Limbs:
        return Limbs(self.motion)

    @cached_property
    def forward(self) -> int:
        """The root's own axis that points ahead."""
        return nearest_axis(self._limbs.ahead)

    @property
    def roots(self) -> Ints:
        """For each node, its figure's root. Where reference nodes only place the hips, it is the hips."""
        return figure_roots(self.skeleton)

    @cached_property
    def root(self) -> int:
        return main_root(self.skeleton)

    @cached_property
    def heights(self) -> Floats:
        """`(frames, nodes)`, along the up axis, on a sample of the frames."""
        if self._frames is None:
            return self._height_of(spread_positions(self.motion, 101))
        sample = self._frames[:: -(-len(self._frames) // _FRAMES_SAMPLED)]
        return self._height_of(bridged(self.motion.at(np.array(sample))).positions())

    def _height_of(self, positions: Floats) -> Floats:
        return frozen(positions[..., self.up % 3] * DIRECTIONS[self.up].sum())

    @cached_property
    @np.errstate(all="ignore")
    def feet(self) -> Ints:
        """The toe joints, or else the tips below the feet; and the tips of other limbs that it stands on."""
        if self.skeleton.is_marker_set:
            return frozen_ints(
                [node for node, name in enumerate(self.skeleton.names) if "toe" in name.lower()]
            )
        skeleton, limbs = self.skeleton, self._limbs
        tips, below_feet = skeleton.tips.tolist(), below_named(skeleton, FOOT)
        feet = set(below_named(skeleton, "toe")) - {-1} or {tip for tip in tips if below_feet[tip] >= 0}
        if limbs.is_on_all_fours or (not feet and len(tips) >= 4):
            with_feet = set(feet)
            for node in reversed(range(len(skeleton))):
                with_feet |= {skeleton.joints[node].parent} if node in with_feet else set()
            feet |= {limb[-1] for limb in limbs.standing if limb[1] not in with_feet}
        if not feet and not limbs.arms and len(own := np.intersect1d(tips, limbs.nodes)) >= 4:
            feet = set(own[self._height_of(Clip.at_rest(skeleton).positions()[0, own]).argsort()[:2]])
        return frozen_ints(sorted(feet))

    @cached_property
    @np.errstate(all="ignore")
    def floor(self) -> float:
        """A height in file units."""
        lowest = self.heights[:, self.feet].min(axis=1) if len(self.feet) else 0.0
        return float(np.percentile(lowest, _FLOOR_PERCENTILE))

    def described(self) -> dict[str, str | float | list[str]]:
        """Every choice that a reader would need in order to repeat a measurement."""
        return {
            "file_unit": self.unit.name,
            "root": self.skeleton.names[self.root],
            "up": AXES[self.up],
            "forward": AXES[self.forward],
            "feet": [self.skeleton.names[node] for node in self.feet],
            "floor": self.floor,
        }


def below_named(skeleton: Skeleton, pattern: str) -> list[int]:
    """For each node, the highest of itself and its ancestors that is so named, or -1. Only figures count."""
    found: list[int] = []
    counts = in_figures(skeleton) & (figure_roots(skeleton) != np.arange(len(skeleton)))
    for node, joint in enumerate(skeleton.joints):
        above = found[joint.parent] if joint.parent >= 0 else -1
        is_named = counts[node] and re.search(pattern, own_name(joint.name), re.I)
        found.append(node if above < 0 and is_named else above)
    return found
