"""A figure without its pose: the links, how they hang together, and the skeleton that they make."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np

from mocapstudio.maths.arrays import Floats
from mocapstudio.model.channels import POSITIONS, ROTATIONS, Channel, rotation_channels
from mocapstudio.model.limits import Cone, Range
from mocapstudio.model.skeleton import Joint, JointKind, Skeleton, Vector
from mocapstudio.problems import UsageError, near_match, quoted
from mocapstudio.rig.arguments import numbers

LinkRef = int | str  # a link's id, or its name

CHANNELS: dict[JointKind, tuple[Channel, ...]] = {
    JointKind.FIXED: (),
    JointKind.REVOLUTE: (Channel.ANGLE,),
    JointKind.PRISMATIC: (Channel.SLIDE,),
    JointKind.BALL: rotation_channels("ZXY"),
    # Heading comes first, so that turning about the vertical never meets gimbal lock.
    JointKind.FREE: POSITIONS + rotation_channels("YXZ"),
}


class End(NamedTuple):
    """An end site: where a link stops, when no further link of its chain marks the place."""

    id: int
    offset: Vector


@dataclass(frozen=True)
class Link:
    """A rigid piece, and the joint that it moves by. At rest, its frame has the world's axes."""

    id: int  # that of its joint in the skeleton
    name: str
    parent: int | None  # a link's id
    offset: Vector  # of its pivot, from the parent's pivot or else from the origin
    channels: tuple[Channel, ...]
    axis: Vector = (0.0, 1.0, 0.0)
    limits: Range | Cone | None = None
    ends: tuple[End, ...] = ()
    continues: bool = False  # whether it is the next link of its parent's chain
    is_root: bool = False

    def __post_init__(self) -> None:
        name, kind = quoted(self.name), self.kind  # `kind` checks that channels and limits agree
        for offset in (self.offset, *(end.offset for end in self.ends)):
            numbers(offset, 3, f"each position of link {name}")
        if isinstance(self.limits, Range):
            numbers([self.limits.low, self.limits.high], 2, f"the limits of link {name}")
        if isinstance(self.limits, Cone) and not self.turns_freely:
            raise UsageError(f"link {name} cannot have a swing limit until it is made a ball joint")
        if self.is_root and (self.parent is not None or self.limits):
            raise UsageError(f"the root link {name} is free, so it has neither a parent nor limits")
        if self.is_root and not set(CHANNELS[JointKind.FREE]) <= set(self.channels):
            raise UsageError(f"the root link {name} must be free to move and turn, and cannot be {kind}")

    @cached_property
    def kind(self) -> JointKind:
        return Joint(self.id, self.name, -1, channels=self.channels, limits=self.limits).kind

    @cached_property
    def turns_freely(self) -> bool:
        """Whether it has all three Euler angles."""
        return set(ROTATIONS) <= set(self.channels)


class Row(NamedTuple):
    """One line of the hierarchy, drawn as a tree. The links of a chain share a depth."""

    link: Link
    depth: int


@dataclass(frozen=True, eq=False)
class Structure:
    """Links, each followed by all that hangs from it. Posing leaves this, and so its caches, as it is."""

    links: tuple[Link, ...] = ()
    next_id: int = 0  # ids are never used twice

    def __post_init__(self) -> None:
        names: set[str] = set()
        for link in self.links:
            if link.name in names:
                raise UsageError(f"there is already a link {quoted(link.name)}, so choose another name")
            names.add(link.name)
            if link.continues and (link.parent is None or self.by_id[link.parent].is_root):
                raise UsageError(f"link {quoted(link.name)} has no chain above it to continue")
            if sum(child.continues for child in self.children[link.id]) > 1:
                raise UsageError(f"two links continue the chain of {quoted(link.name)}, and only one can")
        if sum(link.is_root for link in self.links) > 1:
            raise UsageError("a figure has only one root link")
        ordered = tuple(self.below(None))
        if stranded := sorted(names - {link.name for link in ordered}):
            raise UsageError(f"link {quoted(stranded[0])} hangs from a cycle of links")
        object.__setattr__(self, "links", ordered)

    @cached_property
    def by_id(self) -> dict[int, Link]:
        return {link.id: link for link in self.links}

    @cached_property
    def children(self) -> dict[int | None, list[Link]]:
        """By the parent's id. Under None are the root link and the first links of loose chains."""
        found: dict[int | None, list[Link]] = {key: [] for key in (None, *self.by_id)}
        for link in sorted(self.links, key=lambda link: not link.is_root):
            found[link.parent].append(link)
        return found

    @cached_property
    def root(self) -> Link | None:
        return next((link for link in self.links if link.is_root), None)

    def link(self, link: LinkRef) -> Link:
        if not isinstance(link, str):
            if link not in self.by_id:
                raise UsageError(f"the figure has no link with id {quoted(str(link))}")
            return self.by_id[link]
        found = [known for known in self.links if known.name == link]
        found = found or [known for known in self.links if known.name.casefold() == link.casefold()]
        if len(found) != 1:
            hint = near_match(link, (known.name for known in self.links))
            raise UsageError(f"the figure has no link {quoted(link)}{hint}")
        return found[0]

    def below(self, link: Link | None) -> Iterator[Link]:
        """`link` and all that hangs from it, depth first; for None, every link."""
        pending = [link] if link else self.children[None][::-1]
        while pending:
            yield (link := pending.pop())
            pending += self.children[link.id][::-1]

    def next_in_chain(self, link: Link) -> Link | None:
        return next((child for child in self.children[link.id] if child.continues), None)

    def chain_up_to(self, link: Link) -> list[Link]:
        chain = [link]
        while link.continues and link.parent is not None:
            chain.append(link := self.by_id[link.parent])
        return chain[::-1]

    def chain(self, link: Link) -> tuple[Link, ...]:
        if link.is_root:
            raise UsageError(f"{quoted(link.name)} is the root link and belongs to no chain, so pick another")
        chain = self.chain_up_to(link)
        while following := self.next_in_chain(chain[-1]):
            chain.append(following)
        return tuple(chain)

    def tip(self, link: Link) -> Floats:
        """Where the link ends, from its pivot. A captured joint that branches ends at its furthest child."""
        if following := self.next_in_chain(link):
            return np.array(following.offset)
        if link.ends:
            return np.array(link.ends[0].offset)
        offsets = np.array([(0.0, 0.0, 0.0), *(child.offset for child in self.children[link.id])])
        return offsets[np.linalg.norm(offsets, axis=1).argmax()]

    def tail(self, link: Link) -> Floats:
        """Where the link starts, from its pivot. Only a drawn root link reaches back beyond that."""
        return np.array(link.ends[1].offset) if link.is_root and len(link.ends) == 2 else np.zeros(3)

    def pivot(self, link: Link) -> Floats:
        """The position of the link's joint in the rest figure."""
        place = np.array(link.offset)
        while link.parent is not None:
            link = self.by_id[link.parent]
            place += link.offset
        return place

    def rows(self) -> Iterator[Row]:
        pending = [Row(link, 0) for link in reversed(self.children[None])]
        while pending:
            yield (row := pending.pop())
            children = sorted(self.children[row.link.id], key=lambda child: child.continues)
            pending += [Row(child, row.depth + (not child.continues)) for child in reversed(children)]

    @cached_property
    def skeleton(self) -> Skeleton:
        if not self.links:
            raise UsageError("the figure is empty: add a chain or a root link first")
        joints: list[Joint] = []
        taken = {link.name for link in self.links}

        def add_fixed(node_id: int, name: str, parent: int, offset: Vector, is_end_site: bool) -> None:
            taken.add(name := unused_name(name, taken))
            joints.append(Joint(node_id, name, parent, offset, is_end_site=is_end_site))

        pending: list[tuple[Link | End, int]] = [(link, -1) for link in reversed(self.children[None])]
        while pending:
            part, parent = pending.pop()
            if isinstance(part, End):
                add_fixed(part.id, f"{joints[parent].name}_End", parent, part.offset, True)
                continue
            offset = part.offset
            if part.kind is JointKind.PRISMATIC:
                # A node stays at the pivot, or the parent's bone would be drawn bending after the slide.
                add_fixed(base_id(part), f"{part.name}_Base", parent, offset, False)
                parent, offset = len(joints) - 1, (0.0, 0.0, 0.0)
            joints.append(
                Joint(part.id, part.name, parent, offset, part.channels, axis=part.axis, limits=part.limits)
            )
            parts: list[Link | End] = [*self.children[part.id], *part.ends]
            pending += [(below, len(joints) - 1) for below in reversed(parts)]
        return Skeleton(tuple(joints))

    @cached_property
    def columns(self) -> dict[int, list[int]]:
        """By link id: where its values stand in a pose."""
        column = count()
        return {link.id: [next(column) for _ in link.channels] for link in self.links}

    @cached_property
    def turn_columns(self) -> dict[int, list[int]]:
        return {
            link.id: [i for i, c in zip(self.columns[link.id], link.channels, strict=True) if c.turns]
            for link in self.links
        }

    def node(self, link: Link) -> int:
        return self.skeleton.index_of_id(link.id)


def base_id(link: Link) -> int:
    """The id of the fixed node that a prismatic link slides from."""
    return -1 - link.id


def rest_values(link: Link) -> list[float]:
    return [link.offset[c.axis] if c in POSITIONS else float(not (c.turns or c.moves)) for c in link.channels]


def unused_name(name: str, taken: Container[str]) -> str:
    return next(free for n in count(1) if (free := name if n == 1 else f"{name}_{n}") not in taken)
