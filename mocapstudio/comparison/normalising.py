"""How the LaFAN1 benchmark (Harvey et al., 2020) centres, turns and scales motion before it measures it."""

import numpy as np
from msgspec import Struct

from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats, frozen
from mocapstudio.model.body import Body
from mocapstudio.model.clip import Clip
from mocapstudio.model.up_axis import DIRECTIONS

CONTEXT = 10  # frames
_TRAINING_WINDOW, _TRAINING_STEP = 50, 20
_WINDOWS_AT_ONCE = 16
_STILL = 1e-9  # of the largest coordinate; a deviation below this is rounding error


def facing_turns(poses: Clip, body: Body) -> Floats:
    """For each pose, the turn about the vertical that points the root along +X (+Y, where ±X is up)."""
    forward = poses.world_matrices()[:, body.root, :, :3] @ DIRECTIONS[body.forward]
    up, ahead = DIRECTIONS[body.up], DIRECTIONS[int(body.up % 3 == 0)]
    headings = np.arctan2(forward @ np.cross(up, ahead), forward @ ahead)
    return quaternions.from_rotation_vectors(-headings[:, None] * up)


def turned_axes(turns: Floats) -> Floats:
    """Matrices `(turns, 3, 3)` that turn a row vector on their left."""
    return quaternions.rotate(turns[:, None], np.eye(3))


class Spread(Struct, frozen=True):
    """The moments of each node's x, y and z over some windows. They add up over clips with one skeleton."""

    count: int
    means: list[float]
    squares: list[float]  # the sums of squared deviations

    def __add__(self, other: "Spread") -> "Spread":
        count, shift = self.count + other.count, np.subtract(other.means, self.means)
        squares = np.add(self.squares, other.squares) + shift**2 * self.count * other.count / count
        return Spread(count, (self.means + shift * other.count / count).tolist(), squares.tolist())

    def weights(self, body: Body) -> Floats:
        """One over each standard deviation, `(nodes, 3)`; zero for what never moves or is not scored."""
        deviations = np.sqrt(np.divide(self.squares, self.count)).reshape(-1, 3)
        counts = deviations > _STILL * max(np.abs(self.means).max(), deviations.max())
        counts &= np.isin(np.arange(len(deviations)), body.joints)[:, None]
        return frozen(counts / np.where(counts, deviations, 1.0))


def training_spread(clip: Clip, start: int, end: int, body: Body, or_whole: bool = True) -> Spread | None:
    """Over the range's training windows. A range too short for one is taken whole, or gives None."""
    firsts, length = np.arange(start, end + 1 - _TRAINING_WINDOW, _TRAINING_STEP), _TRAINING_WINDOW
    if not len(firsts) and or_whole:
        firsts, length = np.array([start]), end - start + 1
    total = None
    for done in range(0, len(firsts), _WINDOWS_AT_ONCE):
        batch = firsts[done : done + _WINDOWS_AT_ONCE]
        poses = clip.at(slice(batch[0], batch[-1] + length))
        rows = (batch - batch[0])[:, None] + np.arange(length)
        positions = poses.positions()[rows]
        centres = positions[:, :, body.root].mean(axis=1) * (np.arange(3) != body.up % 3)
        axes = turned_axes(facing_turns(poses.at(rows[:, min(CONTEXT, length) - 1]), body))
        points = ((positions.reshape(len(batch), -1, 3) - centres[:, None]) @ axes).reshape(rows.size, -1)
        means = points.mean(axis=0)
        part = Spread(rows.size, means.tolist(), np.square(points - means).sum(axis=0).tolist())
        total = part if total is None else total + part
    return total
