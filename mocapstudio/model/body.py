"""What a skeleton does not say of its figure: unit, up, forward, root, feet and floor."""

import re
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from mocapstudio.maths.arrays import Floats, Ints, frozen, frozen_ints
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.model.units import Unit, bone_ends, guess_unit, parse_unit, spread_positions
from mocapstudio.model.up_axis import AXES, guess_up_axis

FOOT = "foot|ankle"
_FLOOR_PERCENTILE = 5
_FRAMES_SAMPLED = 2000


class Body:
    """Each trait is the one given, or else is guessed when first asked for. `given` names the former.

    Axes are 0, 1 or 2. Feet and floor are found within `frames`, by default from all over the motion.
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
            "up": AXES.index(up.upper()) if up else None,
            "forward": AXES.index(forward.upper()[-1]) if forward else None,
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
    @np.errstate(all="ignore")
    def forward(self) -> int:
        """The root's own axis that points ahead or behind: a figure at rest is thinnest along it."""
        extent = np.ptp(Clip.at_rest(self.skeleton).positions()[0], axis=0)
        return 2 - int(extent[::-1].argmin())

    @cached_property
    def roots(self) -> Ints:
        """For each node, its figure's root. Where a reference node only places the hips, it is the hips."""
        roots = np.arange(len(self.skeleton))
        for node in bone_ends(self.skeleton):
            roots[node] = roots[self.skeleton.parents[node]]
        return frozen_ints(roots)

    @property
    def root(self) -> int:
        return int(self.roots[self.skeleton.depths.argmax()])

    @cached_property
    def heights(self) -> Floats:
        """`(frames, nodes)`, on a sample of the frames."""
        if self._frames is None:
            return spread_positions(self.motion, 101)[..., self.up]
        sample = self._frames[:: -(-len(self._frames) // _FRAMES_SAMPLED)]
        return frozen(self.motion.at(np.array(sample)).positions()[..., self.up])

    @cached_property
    @np.errstate(all="ignore")
    def feet(self) -> Ints:
        return frozen_ints(_guess_feet(self.skeleton, self.heights))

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
    """For each node, the highest of itself and its ancestors that is so named, or -1."""
    found: list[int] = []
    for node, joint in enumerate(skeleton.joints):
        above = found[joint.parent] if joint.parent >= 0 else -1
        is_named = joint.parent >= 0 and re.search(pattern, joint.name.rpartition(":")[2], re.I)
        found.append(node if above < 0 and is_named else above)
    return found


def _guess_feet(skeleton: Skeleton, heights: Floats) -> list[int]:
    """The toe joints; or else the tips below the feet; or else the two lowest tips of a whole figure."""
    tips, below_feet = skeleton.tips.tolist(), below_named(skeleton, FOOT)
    toes = sorted(set(below_named(skeleton, "toe")) - {-1})
    lowest = sorted(sorted(tips, key=lambda tip: heights[:, tip].mean())[:2]) if len(tips) >= 4 else []
    return toes or [tip for tip in tips if below_feet[tip] >= 0] or lowest
