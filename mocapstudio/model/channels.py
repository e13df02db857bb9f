"""The scalar degrees of freedom that a joint can have."""

from enum import StrEnum


class Channel(StrEnum):
    """One joint coordinate. Angles are in degrees, lengths in the file's unit."""

    X_POSITION = "Xposition"
    Y_POSITION = "Yposition"
    Z_POSITION = "Zposition"
    X_ROTATION = "Xrotation"
    Y_ROTATION = "Yrotation"
    Z_ROTATION = "Zrotation"
    X_SCALE = "Xscale"
    Y_SCALE = "Yscale"
    Z_SCALE = "Zscale"
    ANGLE = "angle"  # a hinge, about the joint's axis
    SLIDE = "slide"  # along the joint's axis, from its offset

    @property
    def axis(self) -> int:
        """0, 1 or 2 for X, Y or Z; -1 for a channel that uses the joint's own axis."""
        return "XYZ".find(self.value[0])

    @property
    def turns(self) -> bool:
        return self in ROTATIONS or self is Channel.ANGLE

    @property
    def moves(self) -> bool:
        return self in POSITIONS or self is Channel.SLIDE


POSITIONS = (Channel.X_POSITION, Channel.Y_POSITION, Channel.Z_POSITION)
ROTATIONS = (Channel.X_ROTATION, Channel.Y_ROTATION, Channel.Z_ROTATION)
SCALES = (Channel.X_SCALE, Channel.Y_SCALE, Channel.Z_SCALE)


def rotation_channels(order: str) -> tuple[Channel, ...]:
    """The channels of a rotation order such as 'ZXY'."""
    return tuple(ROTATIONS["XYZ".index(letter)] for letter in order.upper())
