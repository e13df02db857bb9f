"""Between a figure's links and the solver's table of simple motions."""

import math
from collections.abc import Sequence

import numpy as np

from mocapstudio.maths import quaternions, series
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.channels import Channel
from mocapstudio.model.clip import Clip
from mocapstudio.model.limits import Cone, Range
from mocapstudio.rig import solver
from mocapstudio.rig.joint_values import write_rotations
from mocapstudio.rig.links import Link, Structure

_UNTURNED, _UNSCALED, _NOWHERE = (0.0, 0.0, 0.0, 1.0), (1.0, 1.0, 1.0), (0.0, 0.0, 0.0)
_AXES = np.eye(3).tolist()
_NO_CONE = Cone(180.0)


class ChainTable:
    """`links`, posed as in the one frame of `clip`. `table` and `start` take `length` as their unit."""

    def __init__(self, structure: Structure, clip: Clip, links: Sequence[Link], point: Floats) -> None:
        self._structure, self._pose = structure, clip.coordinates[0]
        self._rows: list[list[float]] = []
        self._states: list[Sequence[float]] = []
        self._balls: dict[int, Link] = {}  # by the row of the swing; the twist comes next
        self._columns: dict[int, int] = {}  # by the row of a single channel
        for link in links:
            node, first = structure.node(link), len(self._rows)
            self._add_link(link, clip.rotations[0, node])
            offset = link.offset if Channel.SLIDE in link.channels else clip.translations[0, node].tolist()
            self._rows[first][solver.OFFSET : solver.TURN] = offset
            if clip.scales is not None:
                self._rows[-1][solver.SCALE :] = clip.scales[0, node].tolist()
        self.table, self.start = np.array(self._rows), np.array(self._states)
        offsets = self.table[:, solver.OFFSET : solver.TURN]
        slides = self.table[:, solver.KIND] == solver.SLIDE
        self.length = float(np.linalg.norm(offsets[1:], axis=1).sum() + np.linalg.norm(point)) or 1.0
        offsets /= self.length
        self._per_unit = np.where(slides, 1 / self.length, math.pi / 180)
        self.table[:, solver.LOW : solver.SCALE] *= self._per_unit[:, None]
        self.start *= self._per_unit[:, None]

    def _add(
        self,
        kind: int,
        axis: Sequence[float],
        limits: Range | None,
        state: Sequence[float] = _NOWHERE,
        turn: Sequence[float] = _UNTURNED,
    ) -> None:
        low, high = (limits.low, limits.high) if limits else (-math.inf, math.inf)
        self._rows.append([kind, *_NOWHERE, *turn, *axis, low, high, *_UNSCALED])
        self._states.append(state)

    def _add_link(self, link: Link, rotation: Floats) -> None:
        if link.turns_freely:
            self._balls[len(self._rows)] = link
            cone = link.limits
            if isinstance(cone, Cone) and cone != _NO_CONE:
                swing, twist = _swing_and_twist(rotation.tolist(), link.axis, cone.twist)
                twists = None if cone.twist == _NO_CONE.twist else cone.twist
                self._add(solver.SWING, link.axis, Range(-cone.swing, cone.swing), swing)
                self._add(solver.HINGE, link.axis, twists, (twist, 0.0, 0.0))
            else:  # measured from where it is now, it stays clear of the singular half turn
                self._add(solver.SWING, link.axis, None, turn=rotation.tolist())
                self._add(solver.HINGE, link.axis, None)
            return
        first = len(self._rows)
        for column, channel in zip(self._structure.columns[link.id], link.channels, strict=True):
            if channel.turns or channel is Channel.SLIDE:
                self._columns[len(self._rows)] = column
                self._add(
                    solver.HINGE if channel.turns else solver.SLIDE,
                    link.axis if channel.axis < 0 else _AXES[channel.axis],
                    link.limits if isinstance(link.limits, Range) else None,
                    (self._pose[column], 0.0, 0.0),
                )
        if len(self._rows) == first:
            self._add(solver.FIXED, link.axis, Range(0.0, 0.0))

    def state_of(self, other: "ChainTable") -> Floats:
        """The same links' pose in `other`, as a state of this table, by the shortest way from `start`."""
        state = other.start.copy()
        for row, link in self._balls.items():
            if math.isinf(self.table[row, solver.HIGH]):
                own, theirs = (each.table[row, solver.TURN : solver.AXIS] for each in (self, other))
                turn = quaternions.multiply(quaternions.conjugate(own), theirs)
                swing, twist = _swing_and_twist(turn.tolist(), link.axis, _NO_CONE.twist)
                state[row], state[row + 1, 0] = np.radians(swing), math.radians(twist)
            elif math.isinf(self.table[row + 1, solver.HIGH]):
                own_twist = self.start[row + 1, 0]
                state[row + 1, 0] = own_twist + math.remainder(state[row + 1, 0] - own_twist, math.tau)
        return state

    def pose(self, state: Floats) -> Floats:
        """The figure's pose with the chain in `state`."""
        pose = self._pose.copy()
        for row, column in self._columns.items():
            if state[row, 0] != self.start[row, 0]:
                low, high = self._rows[row][solver.LOW : solver.SCALE]  # as typed, with no rounding
                pose[column] = min(max(state[row, 0] / self._per_unit[row], low), high)
        if self._balls:
            rows = np.array(list(self._balls))
            swings = quaternions.from_rotation_vectors(state[rows])
            twists = state[rows + 1, :1] * self.table[rows, solver.AXIS : solver.LOW]
            turned = quaternions.multiply(swings, quaternions.from_rotation_vectors(twists))
            turned = quaternions.multiply(self.table[rows, solver.TURN : solver.AXIS], turned)
            write_rotations(self._structure, pose, list(self._balls.values()), turned)
        return pose


def _swing_and_twist(q: list[float], axis: Sequence[float], twists: Range) -> tuple[list[float], float]:
    """A rotation vector and an angle, in degrees. On plain floats, since NumPy is slow on so few."""
    (x, y, z, w), (a, b, c) = q, axis
    along = x * a + y * b + z * c
    half = math.atan2(along, w)
    swing = series.turned((x, y, z, w), (a, b, c), -math.sin(half), math.cos(half))[:3]
    size = math.hypot(*swing)
    scale = math.degrees(2 * math.atan2(size, math.hypot(along, w))) / size if size else 0.0
    middle = (twists.low + twists.high) / 2
    return [scale * part for part in swing], middle + (math.degrees(2 * half) - middle + 180) % 360 - 180
