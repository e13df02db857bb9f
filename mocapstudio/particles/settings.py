"""What a simulation is made from. These types are saved as they stand.

Lengths are in the file's unit and along its axes, times in seconds and angles in degrees.
"""

from msgspec import Struct

from mocapstudio.model.skeleton import Vector
from mocapstudio.model.up_axis import AXES, DIRECTIONS, Axis
from mocapstudio.problems import UsageError

GRAVITY_CM = 980.665  # a second squared

_ANY, _POSITIVE, _SHARE = (-1e15, 1e15), (0.0, 1e15), (0.0, 1.0)
# The least and the most of each number, or of each of its three.
RANGES: dict[str, tuple[float, float]] = {
    "offset": _ANY,
    "rate": (0.0, 100_000.0),
    "speed": _POSITIVE,
    "speed_variation": _SHARE,
    "direction": _ANY,
    "spread": (0.0, 180.0),
    "lifetime": (0.01, 60.0),
    "mass": (0.001, 1e6),
    "inherited_velocity": (0.0, 2.0),
    "colour": _SHARE,
    "size": _POSITIVE,
    "gravity": _ANY,
    "drag": (0.0, 1000.0),
    "wind": _ANY,
    "floor": _ANY,
    "bounce": _SHARE,
    "friction": _SHARE,
    "seed": (0, 2**32 - 1),
}


class _Checked(Struct, frozen=True, forbid_unknown_fields=True):
    def __post_init__(self) -> None:
        self.check()

    def check(self) -> None:
        """Raises `UsageError`. Older versions of `msgspec.structs.replace` skip this."""
        for name in self.__struct_fields__:
            if name in RANGES and (value := getattr(self, name)) is not None:
                low, high = RANGES[name]
                for part in value if isinstance(value, tuple | list) else [value]:
                    if not low <= part <= high:
                        raise UsageError(
                            f"{name.replace('_', ' ')} is from {low:g} to {high:g}, not {part:g}"
                        )


class Emitter(_Checked, frozen=True):
    """The defaults suit centimetres; `default_emitter` suits any figure."""

    node: str | None = None  # the name of a joint or a prop; None for the world
    offset: Vector = (0.0, 0.0, 0.0)  # in the node's frame, as a marker's is
    name: str = "sparks"
    rate: float = 600.0  # particles a second
    speed: float = 300.0
    speed_variation: float = 0.5  # the most by which a particle is slower, as a share of `speed`
    direction: Vector = (0.0, 1.0, 0.0)  # in the node's frame
    spread: float = 60.0  # the largest angle from `direction`; 180 is every way
    lifetime: float = 1.5
    mass: float = 1.0
    inherited_velocity: float = 0.5  # the share of the emitter's own velocity
    colour: Vector = (1.0, 0.55, 0.15)
    size: float = 1.2  # a particle's width

    def check(self) -> None:
        super().check()
        if not any(self.direction):
            raise UsageError("a direction is three numbers that are not all zero")


class Forces(_Checked, frozen=True):
    """A particle accelerates by gravity, and by `drag` ÷ its mass × (`wind` − its velocity)."""

    gravity: float = GRAVITY_CM  # downward
    drag: float = 0.8
    wind: Vector = (0.0, 0.0, 0.0)  # the air's velocity
    floor: float | None = 0.0  # its height along `up`; None for no floor
    bounce: float = 0.45  # the share of a particle's speed into the floor that it leaves with
    friction: float = 0.25  # the share of its speed along the floor that a bounce takes
    up: Axis = "Y"
    seed: int = 0

    def check(self) -> None:
        super().check()
        if self.up not in AXES:
            raise UsageError("the up axis is X, Y or Z, with or without a minus")


def default_emitter(
    node: str | None, figure_size: float, offset: Vector = (0.0, 0.0, 0.0), up: Axis = "Y"
) -> Emitter:
    """Sparks in proportion to a figure `figure_size` tall, which rise from a node that is not turned."""
    x, y, z = DIRECTIONS[AXES.index(up)].tolist()
    speed, size = _rounded(1.8 * figure_size), _rounded(0.007 * figure_size)
    return Emitter(node, offset, speed=speed, direction=(x, y, z), size=size)


def default_forces(centimetres_per_unit: float, up: Axis = "Y", floor: float | None = 0.0) -> Forces:
    """The Earth's gravity and still air."""
    return Forces(gravity=_rounded(GRAVITY_CM / centimetres_per_unit), floor=floor, up=up)


def _rounded(value: float) -> float:
    return float(f"{value:.4g}")
