"""What passes between the reader and its child process. Plain values, so that the child needs no NumPy."""

from array import array
from enum import IntEnum
from typing import NamedTuple

from mocapstudio.problems import Level

PROPERTIES = ("Lcl Translation", "Lcl Rotation", "Lcl Scaling")
# By FBX's number for each. FBX names the axis that is turned about first, which is our last channel.
ROTATION_ORDERS = ("XYZ", "XZY", "YZX", "YXZ", "ZXY", "ZYX")
END_SITE = "mocapstudio end site"  # a property of our own, since FBX has no such kind of node
SPARSE = 0.5  # the most keys a frame, over the curves that move, that are still kept as keys
POSE_WIDTH = 10  # translation, quaternion, scale
KEY_WIDTH = 5  # seconds, value, `Interpolation`, then the slopes a second into and out of the key


class Inheritance(IntEnum):
    """How a node takes its parent's scale, numbered as ufbx does."""

    WHOLE = 0  # as a matrix product
    NONE = 1  # Maya's segment scale compensation
    BY_AXIS = 2  # along its own axes


class Interpolation(IntEnum):
    """From one key to the next, numbered as ufbx does."""

    HOLD = 0
    HOLD_NEXT = 1
    LINEAR = 2
    CUBIC = 3


class Request(NamedTuple):
    path: str  # for messages only
    content: bytes
    fps: float | None
    animation: str | None
    patience: float  # seconds for any one step, and more for a large one


class Node(NamedTuple):
    """In the file's own unit and axes, with its pivots and pre- and post-rotations worked in."""

    name: str
    parent: int
    only_places: bool  # no joint itself, and still in every take
    is_end_site: bool
    inheritance: int
    rotation_order: str
    stated: tuple[float, ...]  # its pose outside any take
    poses: "array[float]"  # on every frame, or just one if it has no curve that moves
    angles: tuple[float, ...]  # its Euler angles on the first frame
    curves: "dict[tuple[int, int], array[float]]"  # the keys of sparse curves, by property and axis


class Take(NamedTuple):
    nodes: list[Node]  # parents first
    axes: tuple[int, ...]  # right, up and front: 0 is +X, 1 is -X, 2 is +Y, and so on
    centimetres: float  # in its unit
    rate: float
    start: float  # seconds
    frame_count: int
    names: tuple[str, ...]  # of all the file's takes
    name: str | None


class Reply(NamedTuple):
    told: list[tuple[Level, str]]
    outcome: Take | Exception
