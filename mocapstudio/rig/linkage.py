"""Links and the pose that they are in: what modelling and posing work on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self, TypeVar

import numpy as np

from mocapstudio.maths.arrays import Floats, frozen
from mocapstudio.model.channels import POSITIONS
from mocapstudio.model.clip import Clip
from mocapstudio.model.sizes import too_large
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.problems import UsageError, counted
from mocapstudio.rig.arguments import numbers
from mocapstudio.rig.joint_values import within_limits
from mocapstudio.rig.links import Link, LinkRef, Row, Structure, rest_values

AnyFigure = TypeVar("AnyFigure", bound="Linkage")


class Drag(NamedTuple):
    """The last goal that a figure reached for, by which the next is known as a step of the same drag."""

    link: int
    point: Floats
    target: Floats
    aim: Floats | None  # the orientation that was wanted, if any
    heading: Floats | None  # the pose that it is swinging round to, if it was caught on its limits


@dataclass(frozen=True, eq=False, repr=False)
class Linkage:
    """A figure's data, and what can be read from it. `Figure` adds the operations."""

    structure: Structure = field(default_factory=Structure)
    pose: Floats = field(default_factory=lambda: np.empty(0))  # a value for each of the skeleton's channels
    typed: frozenset[int] = frozenset()  # links whose angles were typed, so that a key keeps their winding
    _drag: Drag | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        width = len(self.skeleton.columns) if self.links else 0
        object.__setattr__(self, "pose", frozen(numbers(self.pose, width, "the figure's pose")))

    def __repr__(self) -> str:
        return f"<Figure of {counted(len(self.links), 'link')} in {counted(len(self.chains), 'chain')}>"

    @property
    def links(self) -> tuple[Link, ...]:
        return self.structure.links

    @property
    def root(self) -> Link | None:
        return self.structure.root

    @property
    def chains(self) -> tuple[tuple[Link, ...], ...]:
        return tuple(self.structure.chain(k) for k in self.links if not (k.continues or k.is_root))

    @property
    def skeleton(self) -> Skeleton:
        """The same object for every pose. An empty figure has none, and raises."""
        return self.structure.skeleton

    @cached_property
    def clip(self) -> Clip:
        """The pose, as a clip of one frame."""
        return Clip.from_coordinates(self.skeleton, 1 / 24, self.pose[None])

    @cached_property
    def matrices(self) -> Floats:
        """The world transform of each of the skeleton's nodes, `(nodes, 3, 4)`."""
        return frozen(self.clip.world_matrices()[0])

    def link(self, link: LinkRef) -> Link:
        return self.structure.link(link)

    def chain(self, link: LinkRef) -> tuple[Link, ...]:
        return self.structure.chain(self.link(link))

    def tree(self) -> list[Row]:
        """The hierarchy, line by line. A chain stands one level under the link that it is attached to."""
        return list(self.structure.rows())

    def values(self, link: LinkRef) -> tuple[float, ...]:
        """The link's values in this pose, one for each of its channels."""
        return tuple(self.pose[self.structure.columns[self.link(link).id]].tolist())

    def rest_ends(self, link: LinkRef) -> Floats:
        """Where the link starts and ends in the rest figure, `(2, 3)`."""
        found, structure = self.link(link), self.structure
        return structure.pivot(found) + np.array([structure.tail(found), structure.tip(found)])

    def length(self, link: LinkRef) -> float:
        start, end = self.rest_ends(link)
        return float(np.linalg.norm(end - start))

    def with_pose(self, pose: Floats, typed: Iterable[int] = (), drag: Drag | None = None) -> Self:
        """In a pose that is known to be within the limits."""
        return type(self)(self.structure, pose, frozenset(typed), _drag=drag)

    def rebuilt(self, links: Iterable[Link], values: Mapping[int, Sequence[float]] | None = None) -> Self:
        """With other links, in the same pose as far as they allow. `values` gives a pose to some, by id."""
        listed = tuple(links)
        ids = [part.id for link in listed for part in link.ends] + [link.id for link in listed]
        if cause := too_large(1, len(ids)):
            raise UsageError(f"the figure would be too large: {cause}")
        structure = Structure(listed, max(self.structure.next_id, max(ids, default=-1) + 1))
        pose: list[float] = []
        for link in structure.links:
            old = self.structure.by_id.get(link.id)
            if values and link.id in values:
                pose += values[link.id]
            elif old is None or old.channels != link.channels:
                pose += rest_values(link)
            else:
                # Position channels replace the offset, so they have to go along with it.
                shifts = (
                    link.offset[c.axis] - old.offset[c.axis] if c in POSITIONS else 0 for c in old.channels
                )
                pose += [value + shift for value, shift in zip(self.values(old.id), shifts, strict=True)]
        held = within_limits(structure, numbers(pose, len(pose), "the figure's pose"), structure.links)
        return type(self)(structure, held, self.typed.intersection(structure.by_id))
