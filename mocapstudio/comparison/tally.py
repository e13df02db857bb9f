"""Every metric of one motion, added up a stretch of frames at a time."""

import math

import numpy as np

from mocapstudio.comparison import npss
from mocapstudio.comparison.body import CONTACT_CENTIMETRES, Body
from mocapstudio.comparison.metrics import Measurements
from mocapstudio.comparison.normalising import facing_turns, turned_axes
from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Bools, Floats, Ints, frozen, frozen_ints
from mocapstudio.maths.compiled import compiled
from mocapstudio.model.clip import Clip
from mocapstudio.problems import MocapError

HISTORY = 3  # the frames before one that its jerk needs

# The columns of each node's sums.
_DISTANCE, _SQUARE, _FARTHEST, _ANGLE, _WIDEST, _RELATIVE, _VELOCITY, _JERK, _SKATE, _ON_KEYS = range(10)


class Stretch:
    """Consecutive frames of the original, with all that the methods scored on them share.

    The first `lead` frames only tell where the motion came from. Each run of `scored` frames is one gap.
    """

    def __init__(self, poses: Clip, frames: Ints, scored: Bools, lead: int, body: Body) -> None:
        self.frames, self.lead, self.body = frozen_ints(frames), lead, body
        self.positions, self.local = (
            frozen(poses.positions()),
            frozen(quaternions.sign_aligned(poses.rotations)),
        )
        firsts, ends = np.flatnonzero(np.diff(scored, prepend=False, append=False)).reshape(-1, 2).T
        self.gap_count, self.scored_count = len(firsts), int(scored.sum())
        self.gap_of_row = frozen_ints(
            np.where(scored, firsts.searchsorted(np.arange(len(frames)), "right") - 1, -1)
        )
        self._turns = frozen(facing_turns(poses.at(np.maximum(firsts - 1, 0)), body))
        self.axes = frozen(turned_axes(self._turns))
        # Gaps of one length are stored side by side, so that their spectra are one product.
        lengths, self._groups, places, done = ends - firsts, [], np.zeros(len(frames), np.int64), 0
        for length in np.unique(lengths).tolist():
            rows = (firsts[lengths == length, None] + np.arange(length)).ravel()
            places[rows] = done + np.arange(len(rows))
            self._groups.append((slice(done, done := done + len(rows)), length))
        self._places = frozen_ints(places)
        self.stacked = self.stack(poses)
        self.spectra = self.spectra_of(self.stacked)

    def stack(self, poses: Clip) -> Floats:
        """For each scored frame, the joints' global quaternions in one vector."""
        body = self.body
        if poses.rotations.shape != self.local.shape:
            raise ValueError("the poses do not match the stretch")
        out = np.empty((self.scored_count, len(body.joints), 4))
        shared = self.local, self.gap_of_row, self._turns, self._places
        _stack(
            body.skeleton.parents,
            body.joints,
            poses.rotations,
            *shared,
            np.empty((2, *self.local.shape[1:])),
            out,
        )
        return out.reshape(len(out), 4 * len(body.joints))

    def spectra_of(self, stacked: Floats) -> list[tuple[Floats, int]]:
        return [
            (npss.real_spectra(stacked[rows].reshape(-1, length, stacked.shape[1])), length)
            for rows, length in self._groups
        ]


@compiled
def _stack(
    parents: Ints,
    joints: Ints,
    local: Floats,
    true_local: Floats,
    gap_of_row: Ints,
    turns: Floats,
    places: Ints,
    work: Floats,
    out: Floats,
) -> None:
    """In each gap, local signs follow on from the original's on the frame before it."""
    before, world = work[0], work[1]
    for row in range(len(local)):
        gap = gap_of_row[row]
        if gap < 0:
            continue
        if row == 0 or gap_of_row[row - 1] < 0:
            for node in range(len(parents)):
                for c in range(4):
                    before[node, c] = true_local[max(row - 1, 0), node, c]
        for node in range(len(parents)):
            x, y, z, w = local[row, node, 0], local[row, node, 1], local[row, node, 2], local[row, node, 3]
            if x * before[node, 0] + y * before[node, 1] + z * before[node, 2] + w * before[node, 3] < 0:
                x, y, z, w = -x, -y, -z, -w
            before[node, 0], before[node, 1], before[node, 2], before[node, 3] = x, y, z, w
            p = parents[node]
            if p < 0:
                px, py, pz, pw = turns[gap, 0], turns[gap, 1], turns[gap, 2], turns[gap, 3]
            else:
                px, py, pz, pw = world[p, 0], world[p, 1], world[p, 2], world[p, 3]
            world[node, 0] = pw * x + px * w + py * z - pz * y
            world[node, 1] = pw * y - px * z + py * w + pz * x
            world[node, 2] = pw * z + px * y - py * x + pz * w
            world[node, 3] = pw * w - px * x - py * y - pz * z
        place = places[row]
        for j in range(len(joints)):
            node = joints[j]
            for c in range(4):
                out[place, j, c] = world[node, c]


class Tally:
    """`weights` are those of L2P, `(nodes, 3)`."""

    def __init__(self, body: Body, frame_time: float, weights: Floats) -> None:
        if weights.shape != (len(body.skeleton), 3):
            raise ValueError("the weights do not match the skeleton")
        self._body, self._rate, self._weights = body, 1 / frame_time, frozen(weights)
        self._sums = np.zeros((len(body.skeleton), _ON_KEYS + 1))
        self._worst_frames = np.full(len(body.skeleton), -1)
        self._worst_from, self._worst = 0, -1.0
        self._frames = self._steps = self._jerks = 0
        self._l2q = self._l2p = self._npss = self._power = 0.0

    def add(self, truth: Stretch, poses: Clip, window_start: int = 0) -> None:
        body, rows, stacked = self._body, len(truth.frames), truth.stack(poses)
        made = frozen(poses.positions())
        shared = truth.local, truth.positions, truth.frames, truth.gap_of_row, truth.axes, truth.lead
        self._l2p += _add_errors(
            made, poses.rotations, *shared, body.roots, self._weights, self._sums, self._worst_frames
        )
        if (worst := self._sums[body.nodes, _FARTHEST].max()) > self._worst:
            self._worst_from, self._worst = window_start, worst
        contact = CONTACT_CENTIMETRES / body.unit.centimetres
        _add_skate(made, max(truth.lead, 1), body.feet, body.up, float(body.floor), contact, self._sums)
        self._frames += truth.scored_count
        self._steps += rows - max(truth.lead, 1)
        self._jerks += max(rows - max(truth.lead, HISTORY), 0)
        for (true, length), (spectra, _) in zip(truth.spectra, truth.spectra_of(stacked), strict=True):
            distance, power = npss.weighted_distance(true, spectra, length)
            self._npss, self._power = self._npss + distance, self._power + power
        stacked -= truth.stacked
        self._l2q += float(np.sqrt(quaternions.dot(stacked, stacked)).sum())

    def scores(self) -> Measurements:
        body, scale = self._body, self._body.scale
        sums = self._sums[body.nodes].T
        if not np.isfinite(sums[_SQUARE].sum() * scale * scale):
            raise MocapError("the clip's lengths are too large to compute with")
        turns = np.where(np.isin(body.nodes, body.skeleton.turning), 180 / math.pi, np.nan)
        per_step = scale / self._steps if self._steps else math.nan
        joints = {
            "position_mean": sums[_DISTANCE] * scale / self._frames,
            "position_rms": np.sqrt(sums[_SQUARE] / self._frames) * scale,
            "position_max": sums[_FARTHEST] * scale,
            "rotation_mean": sums[_ANGLE] * turns / self._frames,
            "rotation_max": sums[_WIDEST] * turns,
            "root_relative_mean": sums[_RELATIVE] * scale / self._frames,
            "velocity_mean": sums[_VELOCITY] * per_step * self._rate,
            "jerk": sums[_JERK] * (scale * self._rate**3 / self._jerks if self._jerks else math.nan),
            "foot_skate": sums[_SKATE] * np.where(np.isin(body.nodes, body.feet), per_step, np.nan),
        }
        metrics = {name: _over_joints(name, values) for name, values in joints.items()} | {
            "foot_skate": _over_joints("foot_skate", self._sums[body.feet, _SKATE] * per_step),
            "l2q": self._l2q / self._frames,
            "l2p": self._l2p / self._frames,
            "npss": self._npss / self._power if self._power else 0.0,
        }
        worst = body.nodes[sums[_FARTHEST].argmax()]
        return Measurements(
            metrics=metrics,
            joints={
                name: [v if v == v else None for v in values.tolist()] for name, values in joints.items()
            },
            worst_joint=body.skeleton.names[worst],
            worst_frame=int(self._worst_frames[worst]),
            worst_from=self._worst_from,
            worst_on_keys=float(self._sums[:, _ON_KEYS].max()) * scale,
            npss_weight=self._power,
        )


def _over_joints(metric: str, values: Floats) -> float | None:
    if not len(values := values[~np.isnan(values)]):
        return None
    if metric.endswith("_rms"):
        return math.sqrt(np.square(values).mean())
    return float(values.max() if metric.endswith("_max") else values.mean())


@compiled
def _add_skate(
    made: Floats, first: int, feet: Ints, up: int, floor: float, contact: float, sums: Floats
) -> None:
    across, along = (up + 1) % 3, (up + 2) % 3
    for row in range(first, len(made)):
        for f in range(len(feet)):
            n = feet[f]
            height = (made[row, n, up] - floor) / contact
            if height < 1:
                a = made[row, n, across] - made[row - 1, n, across]
                b = made[row, n, along] - made[row - 1, n, along]
                sums[n, _SKATE] += math.sqrt(a * a + b * b) * (2 - 2.0 ** max(height, 0.0))


@compiled
def _add_errors(
    made: Floats,
    local: Floats,
    true_local: Floats,
    true: Floats,
    frames: Ints,
    gap_of_row: Ints,
    axes: Floats,
    lead: int,
    roots: Ints,
    weights: Floats,
    sums: Floats,
    worst_frames: Ints,
) -> float:
    """Adds to each node's sums, and returns the sum of the frames' L2P."""
    l2p = 0.0
    for row in range(lead, len(made)):
        gap, stacked = gap_of_row[row], 0.0
        for n in range(len(roots)):
            x, y = made[row, n, 0] - true[row, n, 0], made[row, n, 1] - true[row, n, 1]
            z = made[row, n, 2] - true[row, n, 2]
            square = x * x + y * y + z * z
            distance = math.sqrt(square)
            if row >= 1:
                a = x - (made[row - 1, n, 0] - true[row - 1, n, 0])
                b = y - (made[row - 1, n, 1] - true[row - 1, n, 1])
                c = z - (made[row - 1, n, 2] - true[row - 1, n, 2])
                sums[n, _VELOCITY] += math.sqrt(a * a + b * b + c * c)
            if row >= HISTORY:
                a = made[row, n, 0] - made[row - 3, n, 0] - 3 * (made[row - 1, n, 0] - made[row - 2, n, 0])
                b = made[row, n, 1] - made[row - 3, n, 1] - 3 * (made[row - 1, n, 1] - made[row - 2, n, 1])
                c = made[row, n, 2] - made[row - 3, n, 2] - 3 * (made[row - 1, n, 2] - made[row - 2, n, 2])
                sums[n, _JERK] += math.sqrt(a * a + b * b + c * c)
            if gap < 0:
                sums[n, _ON_KEYS] = max(sums[n, _ON_KEYS], distance)
                continue
            sums[n, _DISTANCE] += distance
            sums[n, _SQUARE] += square
            if distance > sums[n, _FARTHEST] or worst_frames[n] < 0:
                sums[n, _FARTHEST], worst_frames[n] = distance, frames[row]
            minus = plus = 0.0
            for axis in range(4):
                a, b = local[row, n, axis], true_local[row, n, axis]
                minus, plus = minus + (a - b) * (a - b), plus + (a + b) * (a + b)
            # As `quaternions.angle_between`. Most errors are small, and there a series is exact and quicker.
            s = min(minus, plus) / 4
            angle = 4 * math.sqrt(s) * (1 + s * (1 / 6 + s * (3 / 40 + s * (5 / 112 + s * (35 / 1152)))))
            if s > 2e-3:
                angle = 4 * math.asin(math.sqrt(s))
            sums[n, _ANGLE] += angle
            sums[n, _WIDEST] = max(sums[n, _WIDEST], angle)
            r = roots[n]
            a, b = x - (made[row, r, 0] - true[row, r, 0]), y - (made[row, r, 1] - true[row, r, 1])
            c = z - (made[row, r, 2] - true[row, r, 2])
            sums[n, _RELATIVE] += math.sqrt(a * a + b * b + c * c)
            for axis in range(3):
                part = (x * axes[gap, 0, axis] + y * axes[gap, 1, axis] + z * axes[gap, 2, axis]) * weights[
                    n, axis
                ]
                stacked += part * part
        l2p += math.sqrt(stacked)
    return l2p
