"""The joint tree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mocapstudio.maths.arrays import Floats, Ints, frozen, frozen_ints
from mocapstudio.model.channels import ROTATIONS, Channel
from mocapstudio.model.limits import Cone, Range
from mocapstudio.problems import UsageError, near_match, quoted

Vector = tuple[float, float, float]


class JointKind(StrEnum):
    FIXED = "fixed"
    REVOLUTE = "revolute"
    PRISMATIC = "prismatic"
    BALL = "ball"
    FREE = "free"


class Shape(NamedTuple):
    """What a prop's node looks like, for a file that can hold that."""

    kind: str  # such as "sphere", or "group" for none
    box: tuple[Vector, ...]  # the rows of the matrix that takes a cube of side 1 to the box that it fills
    colour: Vector  # sRGB
    texture: str | None
    glow: float

    def mapped(self, matrix: Floats) -> "Shape":
        return self._replace(box=tuple(map(tuple, (matrix @ self.box).tolist())))


@dataclass(frozen=True)
class Joint:
    """One node of a skeleton. Its local transform is translate, rotate, scale.

    Position channels replace the offset, axis by axis. Rotation channels are intrinsic, left to right,
    and follow the rest rotation.
    """

    id: int  # what tracks, markers and documents refer to; unlike the index, it survives edits
    name: str
    parent: int  # an index, or -1 for a root
    offset: Vector = (0.0, 0.0, 0.0)
    channels: tuple[Channel, ...] = ()
    is_end_site: bool = False
    rest_rotation: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 1.0)
    axis: Vector = (0.0, 1.0, 0.0)  # unit length, in the joint's frame: of a hinge, a slide or a twist
    limits: Range | Cone | None = None
    shape: Shape | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        has_own_axis = Channel.ANGLE in self.channels or Channel.SLIDE in self.channels
        if len(set(self.channels)) != len(self.channels) or (has_own_axis and len(self.channels) > 1):
            raise UsageError(f"joint {quoted(self.name)} has channels that repeat or cannot be combined")
        if self.is_end_site and self.channels:
            raise UsageError(f"end site {quoted(self.name)} cannot have channels")
        if self.limits is not None and isinstance(self.limits, Range) != has_own_axis:
            raise UsageError(f"joint {quoted(self.name)} has limits of the wrong sort for its kind")

    @property
    def kind(self) -> JointKind:
        if not self.channels:
            return JointKind.FIXED
        if self.channels == (Channel.ANGLE,):
            return JointKind.REVOLUTE
        if self.channels == (Channel.SLIDE,):
            return JointKind.PRISMATIC
        return JointKind.BALL if set(self.channels) <= set(ROTATIONS) else JointKind.FREE


@dataclass(frozen=True, eq=False, repr=False)
class Skeleton:
    """An immutable tree, or several, as flat arrays with parents before their children.

    `names`, `parents` (-1 for a root) and `offsets` have one entry for each node: the joints and end sites
    in file order. Names and ids are unique. `up` is the world's up axis, if the file's format states one.
    """

    joints: tuple[Joint, ...]
    up: str | None = None
    is_marker_set: bool = False  # free points, each a root that only moves; only those can have gaps

    def __post_init__(self) -> None:
        if not self.joints:
            raise UsageError("a skeleton needs at least one joint")
        for index, joint in enumerate(self.joints):
            # Compiled code relies on this.
            if not -1 <= joint.parent < index:
                raise UsageError(f"joint {quoted(joint.name)} must come after its parent")
        if not len(self._index_by_id) == len(set(self.names)) == len(self):
            raise UsageError("joint names and ids must be unique")

    def __len__(self) -> int:
        return len(self.joints)

    def __reduce__(self) -> tuple[type["Skeleton"], tuple[object, ...]]:
        """Without its arrays, whose copies would be writable, and so would need kernels of their own."""
        return Skeleton, tuple(getattr(self, field.name) for field in fields(self))

    def __repr__(self) -> str:
        return f"<Skeleton of {len(self)} nodes>"

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(joint.name for joint in self.joints)

    @cached_property
    def parents(self) -> Ints:
        return frozen_ints([joint.parent for joint in self.joints])

    @cached_property
    def offsets(self) -> Floats:
        return frozen([joint.offset for joint in self.joints])

    @cached_property
    def rest_rotations(self) -> Floats:
        return frozen([joint.rest_rotation for joint in self.joints])

    @cached_property
    def children(self) -> tuple[tuple[int, ...], ...]:
        found: list[list[int]] = [[] for _ in self.joints]
        for index, joint in enumerate(self.joints):
            if joint.parent >= 0:
                found[joint.parent].append(index)
        return tuple(map(tuple, found))

    @cached_property
    def depths(self) -> Ints:
        depths = np.zeros(len(self), dtype=np.int64)
        for index, joint in enumerate(self.joints):
            if joint.parent >= 0:
                depths[index] = depths[joint.parent] + 1
        return frozen_ints(depths)

    @cached_property
    def tips(self) -> Ints:
        """Where limbs end: the end sites, and any leaf joint that lacks one."""
        return frozen_ints([index for index, children in enumerate(self.children) if not children])

    @cached_property
    def turning(self) -> Ints:
        """The nodes that have rotation channels."""
        return frozen_ints(sorted({node for node, channel in self.columns if channel.turns}))

    @cached_property
    def columns(self) -> tuple[tuple[int, Channel], ...]:
        """The node and channel of each column of a clip's coordinates."""
        return tuple((node, channel) for node, joint in enumerate(self.joints) for channel in joint.channels)

    @cached_property
    def column_of(self) -> dict[tuple[int, Channel], int]:
        return {entry: column for column, entry in enumerate(self.columns)}

    @cached_property
    def _index_by_id(self) -> dict[int, int]:
        return {joint.id: index for index, joint in enumerate(self.joints)}

    def depth_first(self) -> Iterator[int]:
        """Every node, each followed by its whole subtree."""
        pending = [node for node in reversed(range(len(self))) if self.parents[node] < 0]
        while pending:
            node = pending.pop()
            yield node
            pending.extend(reversed(self.children[node]))

    def index_of_id(self, joint_id: int) -> int:
        if joint_id not in self._index_by_id:
            raise UsageError(f"the skeleton has no joint with id {joint_id}")
        return self._index_by_id[joint_id]

    def index(self, name: str) -> int:
        """The index of the node with this name. Case matters only where it tells two nodes apart."""
        if name in self.names:
            return self.names.index(name)
        alike = [index for index, known in enumerate(self.names) if known.casefold() == name.casefold()]
        if len(alike) != 1:
            raise UsageError(f"there is no joint {quoted(name)}{near_match(name, self.names)}")
        return alike[0]


def lineage(parents: Sequence[int] | Ints, node: int) -> list[int]:
    """From the root down to `node`."""
    line = [node]
    while parents[line[-1]] >= 0:
        line.append(int(parents[line[-1]]))
    return line[::-1]
