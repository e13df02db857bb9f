"""A figure: links, and the pose that they are in."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from mocapstudio.maths.arrays import Floats, frozen
from mocapstudio.model.channels import POSITIONS
from mocapstudio.model.clip import Clip
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.problems import UsageError, counted
from mocapstudio.rig import editing, mirroring, posing
from mocapstudio.rig.arguments import numbers
from mocapstudio.rig.captured import captured_links
from mocapstudio.rig.joint_values import within_limits
from mocapstudio.rig.links import Link, LinkRef, Row, Structure, rest_values


@dataclass(frozen=True, eq=False, repr=False)
class Figure:
    """Chains of links, at most one root link, and a pose. Every change returns a new figure.

    A link goes by its name or its id, and a chain by any of its links. Modelling works in the coordinates
    of the rest figure, and posing in those of the world. Angles are in degrees.

    >>> arm = Figure().add_chain([(0, 0, 0), (0, 30, 0), (0, 55, 0)], names=["Upper", "Fore"])
    >>> arm.reach("Fore", (20, 30, 10)).position("Fore")
    """

    structure: Structure = field(default_factory=Structure)
    pose: Floats = field(default_factory=lambda: np.empty(0))  # a value for each of the skeleton's channels
    typed: frozenset[int] = frozenset()  # links whose angles were typed, so that a key keeps their winding

    def __post_init__(self) -> None:
        width = len(self.skeleton.columns) if self.links else 0
        object.__setattr__(self, "pose", frozen(numbers(self.pose, width, "the figure's pose")))

    def __repr__(self) -> str:
        return f"<Figure of {counted(len(self.links), 'link')} in {counted(len(self.chains), 'chain')}>"

    @classmethod
    def from_clip(cls, clip: Clip, frame: int = 0) -> "Figure":
        """The clip's skeleton, posed as on `frame`. Its chains run from branch to branch."""
        if frame not in range(max(clip.frame_count, 1)):
            raise UsageError(f"there is no frame {frame} in a clip of {counted(clip.frame_count, 'frame')}")
        shown = clip.at(np.array([int(frame)])) if clip.frame_count else Clip.at_rest(clip.skeleton)
        return cls().rebuilt(*captured_links(clip.skeleton, shown.coordinates[0]))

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

    def with_pose(self, pose: Floats, typed: Iterable[int] = ()) -> "Figure":
        """In a pose that is known to be within the limits."""
        return Figure(self.structure, pose, frozenset(typed))

    def rebuilt(self, links: Iterable[Link], values: Mapping[int, Sequence[float]] | None = None) -> "Figure":
        """With other links, in the same pose as far as they allow. `values` gives a pose to some, by id."""
        listed = tuple(links)
        ids = [part.id for link in listed for part in link.ends] + [link.id for link in listed]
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
        return Figure(structure, held, self.typed.intersection(structure.by_id))

    add_chain = editing.add_chain
    set_root = editing.set_root
    attach = editing.attach
    detach = editing.detach
    set_joint = editing.set_joint
    set_limits = editing.set_limits
    move_joint = editing.move_joint
    move_tip = editing.move_tip
    set_length = editing.set_length
    rename = editing.rename
    delete_link = editing.delete_link
    delete_chain = editing.delete_chain
    mirror = mirroring.mirror

    position = posing.position
    orientation = posing.orientation
    reach = posing.reach
    orient = posing.orient
    turn = posing.turn
    set_values = posing.set_values
    move_root = posing.move_root
    at_rest = posing.at_rest
