"""Every metric of one motion, added up a stretch of frames at a time."""

import math
from collections.abc import Collection
from functools import cached_property

import numpy as np

from mocapstudio.comparison import npss
from mocapstudio.comparison.metrics import METRICS, Measurements
from mocapstudio.comparison.normalising import facing_turns, turned_axes
from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Bools, Floats, Ints, frozen, frozen_ints
from mocapstudio.maths.compiled import compiled
from mocapstudio.maths.series import product, quaternion_at
from mocapstudio.model.body import Body
from mocapstudio.model.clip import Clip
from mocapstudio.problems import MocapError

HISTORY = 3  # the frames before one that its jerk needs
_CONTACT_CENTIMETRES = 2.5  # below this height a foot that moves is skating
_ALL_SEEN = np.empty((0, 0), np.bool_)
_OF_A_SKELETON = "root_relative_mean", "l2q", "l2p", "npss"  # markers have no root and no rotations
_NO_AXES, _NO_WEIGHTS = frozen(np.empty((0, 3, 3))), frozen(np.empty((0, 3)))

# The columns of each node's sums.
_DISTANCE, _SQUARE, _FARTHEST, _ANGLE, _WIDEST, _RELATIVE, _VELOCITY, _JERK, _SKATE, _ON_KEYS = range(10)


class Stretch:
    """Some frames of the original, with all that the methods scored on them share.

    The first `lead` frames only tell where the motion came from. Each run of `scored` frames is one gap.
    For any metric but the pose errors, the frames are consecutive.
    """

    def __init__(self, poses: Clip, frames: Ints, scored: Bools, lead: int, body: Body) -> None:
        self.poses, self.local, self.positions = poses, poses.rotations, frozen(poses.positions())
        self.frames, self.scored, self.lead, self._body = frozen_ints(frames), scored, lead, body
        self.scored_count = int(scored.sum())
        self.gap_of_row = frozen_ints(
            np.where(scored, np.cumsum(scored > np.append(False, scored[:-1])) - 1, -1)
        )

    @cached_property
    def gaps(self) -> "_Gaps":
        return _Gaps(self, self._body)


class _Gaps:
    """A stretch's gaps as the LaFAN1 benchmark sees them, each turned to face one way."""

    def __init__(self, stretch: Stretch, body: Body) -> None:
        poses, scored, self._body = stretch.poses, stretch.scored, body
        self._local, self._gap_of_row = frozen(quaternions.sign_aligned(poses.rotations)), stretch.gap_of_row
        self._scored_count = stretch.scored_count
        firsts, ends = np.flatnonzero(np.diff(scored, prepend=False, append=False)).reshape(-1, 2).T
        self._turns = frozen(facing_turns(poses.at(np.maximum(firsts - 1, 0)), body))
        self.axes = frozen(turned_axes(self._turns))
        # Gaps of one length are stored side by side, so that their spectra are one product.
        lengths, self._groups, places, done = ends - firsts, [], np.zeros(len(scored), np.int64), 0
        for length in np.unique(lengths).tolist():
            rows = (firsts[lengths == length, None] + np.arange(length)).ravel()
            places[rows] = done + np.arange(len(rows))
            self._groups.append((slice(done, done := done + len(rows)), length))
        self._places = frozen_ints(places)
        self.stacked = self.stack(poses)
        self.spectra = self.spectra_of(self.stacked)

    def stack(self, poses: Clip) -> Floats:
        """For each scored frame, the joints' global quaternions in one vector."""
        body, work = self._body, np.empty((2, *self._local.shape[1:]))
        out = np.empty((self._scored_count, len(body.joints), 4))
        shared = self._local, self._gap_of_row, self._turns, self._places
        _stack(body.skeleton.parents, body.joints, poses.rotations, *shared, work, out)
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
            above = quaternion_at(turns, gap) if p < 0 else quaternion_at(world, p)
            world[node, 0], world[node, 1], world[node, 2], world[node, 3] = product(above, (x, y, z, w))
        place = places[row]
        for j in range(len(joints)):
            node = joints[j]
            for c in range(4):
                out[place, j, c] = world[node, c]


class Tally:
    """One motion's `metrics`. `weights` are those of L2P, `(nodes, 3)`; with none, only pose errors."""

    def __init__(self, body: Body, metrics: Collection[str], weights: Floats | None) -> None:
        nodes = len(body.skeleton)
        if weights is not None and weights.shape != (nodes, 3):
            raise ValueError("the weights do not match the skeleton")
        self._body, self._metrics = body, metrics
        self._weights = _NO_WEIGHTS if weights is None else frozen(weights)
        self._counts = np.bincount(body.nodes, minlength=nodes) > 0
        self._sums, self.worst_frames = np.zeros((nodes, _ON_KEYS + 1)), np.full(nodes, -1)
        self._by_frame: list[Floats] = []
        # For each metric with a `measure`, each node's total and how many values went into it.
        self._measured = {name: np.zeros((2, nodes)) for name in metrics if METRICS[name].measure}
        self._worst_from, self._worst = 0, -1.0
        self._frames = 0
        self._samples = np.zeros((3, nodes))  # how many positions, steps and jerks each node's sums hold
        self._l2q = self._l2p = self._npss = self._power = 0.0

    def add(self, truth: Stretch, poses: Clip, window_start: int = 0) -> None:
        body, local, made = self._body, poses.rotations, frozen(poses.positions())
        if made.shape != truth.positions.shape:
            raise ValueError("the poses do not match the stretch")
        is_full, by_frame = len(self._weights) > 0, np.empty((truth.scored_count, 2))
        seen, counted = self._count(truth, poses)
        shared = truth.local, truth.positions, seen, truth.frames, truth.gap_of_row, truth.lead
        further = truth.gaps.axes if is_full else _NO_AXES, body.roots, self._weights
        self._l2p += _add_errors(
            made, local, *shared, *further, self._counts, self._sums, self.worst_frames, by_frame
        )
        if (worst := self._sums[body.nodes, _FARTHEST].max()) > self._worst:
            self._worst_from, self._worst = window_start, worst
        if is_full:
            self._add_further(truth, poses, made)
        else:
            by_frame[:, 0] /= counted
            self._by_frame.append(by_frame)

    def _count(self, truth: Stretch, poses: Clip) -> tuple[Bools, Ints | int]:
        """Where both motions have a position, and how many nodes are scored on each scored frame."""
        self._frames += truth.scored_count
        rows, firsts = len(truth.frames), (max(truth.lead, 1), max(truth.lead, HISTORY))
        if not (gaps := [gaps for gaps in (truth.poses.gaps, poses.gaps) if gaps is not None]):
            self._samples += np.array([truth.scored_count, *(max(rows - first, 0) for first in firsts)])[
                :, None
            ]
            return _ALL_SEEN, len(self._body.nodes)
        seen = ~np.any(gaps, axis=0)
        self._samples[0] += seen[truth.scored].sum(axis=0)
        for samples, first, reach in zip(self._samples[1:], firsts, (1, HISTORY), strict=True):
            if rows > first:
                samples += np.all(
                    [seen[first - back : rows - back] for back in range(reach + 1)], axis=0
                ).sum(0)
        return seen, seen[truth.scored][:, self._body.nodes].sum(axis=1)

    def _add_further(self, truth: Stretch, poses: Clip, made: Floats) -> None:
        body, gaps, stacked = self._body, truth.gaps, truth.gaps.stack(poses)
        contact = _CONTACT_CENTIMETRES / body.unit.centimetres
        _add_skate(made, max(truth.lead, 1), body.feet, body.up, float(body.floor), contact, self._sums)
        for (true, length), (spectra, _) in zip(gaps.spectra, gaps.spectra_of(stacked), strict=True):
            distance, power = npss.weighted_distance(true, spectra, length)
            self._npss, self._power = self._npss + distance, self._power + power
        stacked -= gaps.stacked
        self._l2q += float(np.sqrt(quaternions.dot(stacked, stacked)).sum())
        for name, (totals, counts) in self._measured.items():
            measure, pooled = METRICS[name].measure, METRICS[name].pooled
            assert measure
            values = measure(truth.poses, poses, body)[truth.scored]
            counts += (~np.isnan(values)).sum(axis=0)
            if pooled == "max":
                np.fmax(totals, np.fmax.reduce(values, axis=0, initial=0.0), out=totals)
            else:
                totals += np.nansum(values**2 if pooled == "rms" else values, axis=0)

    def extend(self, later: "Tally") -> None:
        """Take in the pose errors of later frames, which were tallied apart."""
        ours, theirs, peaks = self._sums, later._sums, [_FARTHEST, _WIDEST]
        is_worse = (theirs[:, _FARTHEST] > ours[:, _FARTHEST]) | (self.worst_frames < 0)
        self.worst_frames = np.where(is_worse, later.worst_frames, self.worst_frames)
        self._sums = ours + theirs
        self._sums[:, peaks] = np.maximum(ours, theirs)[:, peaks]
        self._frames += later._frames
        self._samples += later._samples
        self._by_frame += later._by_frame

    def by_frame(self) -> tuple[Floats, Floats]:
        """Each scored frame's mean (NaN if no marker is seen) and largest error. Only without `weights`."""
        means, maxima = np.concatenate(self._by_frame).T * self._body.scale
        return means, maxima

    @np.errstate(all="ignore")
    def by_node(self) -> dict[str, Floats]:
        """Each metric that nodes have, for every node of the skeleton. NaN is for nothing to measure."""
        body, sums, scale, rate = self._body, self._sums.T, self._body.scale, 1 / self._body.motion.frame_time
        if not np.isfinite(sums[_SQUARE, body.nodes].sum() * scale * scale):
            raise MocapError("the clip's lengths are too large to compute with")

        def only(nodes: Ints, factor: float) -> Floats:
            return np.where(np.bincount(nodes, minlength=len(self._sums)), factor, np.nan)

        turns = only(body.skeleton.turning, 180 / math.pi)
        frames, steps, jerks = np.where(self._samples, self._samples, np.nan)
        found = {
            "position_mean": sums[_DISTANCE] * scale / frames,
            "position_rms": np.sqrt(sums[_SQUARE] / frames) * scale,
            "position_max": np.where(frames > 0, sums[_FARTHEST] * scale, np.nan),
            "rotation_mean": sums[_ANGLE] * turns / frames,
            "rotation_max": sums[_WIDEST] * turns,
        }
        if len(self._weights):
            found |= {
                "root_relative_mean": sums[_RELATIVE] * scale / frames,
                "velocity_mean": sums[_VELOCITY] * (scale / steps) * rate,
                "jerk": sums[_JERK] * (scale * rate**3 / jerks),
                "foot_skate": sums[_SKATE] * only(body.feet, 1.0) * (scale / steps),
            }
            if body.skeleton.is_marker_set:
                found["root_relative_mean"][:] = np.nan
        for name, (totals, counts) in self._measured.items():
            metric, means = METRICS[name], totals / counts
            pooled = {"mean": means, "rms": np.sqrt(means), "max": np.where(counts, totals, np.nan)}
            found[name] = pooled[metric.pooled] * (scale if "{}" in metric.unit else 1.0)
        return {name: found[name] for name in self._metrics if name in found}

    def scores(self) -> Measurements:
        body, by_node = self._body, self.by_node()
        if not self._samples[0, body.nodes].any():
            raise MocapError(
                "nothing can be scored: no marker is seen on two keys and on a frame between them"
            )
        # Feet skate whether or not they are among the nodes scored.
        metrics = {
            name: self._over_joints(name, values, body.feet if name == "foot_skate" else body.nodes)
            for name, values in by_node.items()
        } | {
            "l2q": self._l2q / self._frames,
            "l2p": self._l2p / self._frames,
            "npss": self._npss / self._power if self._power else 0.0,
        }
        if body.skeleton.is_marker_set:
            metrics |= dict.fromkeys(_OF_A_SKELETON)
        worst = body.nodes[np.where(self._samples[0], self._sums[:, _FARTHEST], -1)[body.nodes].argmax()]
        return Measurements(
            metrics={name: metrics[name] for name in self._metrics},
            joints={
                name: [v if v == v else None for v in values[body.nodes].tolist()]
                for name, values in by_node.items()
                if METRICS[name].per_joint
            },
            worst_joint=body.skeleton.names[worst],
            worst_frame=int(self.worst_frames[worst]),
            worst_from=self._worst_from,
            worst_on_keys=float(self._sums[:, _ON_KEYS].max()) * body.scale,
            npss_weight=self._power,
        )

    def _over_joints(self, name: str, values: Floats, nodes: Ints) -> float | None:
        """A marker counts by how often it was seen."""
        if not len(nodes := nodes[~np.isnan(values[nodes])]):
            return None
        if (pooled := METRICS[name].pooled) == "max":
            return float(values[nodes].max())
        samples = self._samples[{"velocity_mean": 1, "foot_skate": 1, "jerk": 2}.get(name, 0), nodes]
        weights = samples if np.ptp(samples) else None
        if pooled == "rms":
            return math.sqrt(np.average(np.square(values[nodes]), weights=weights))
        return float(np.average(values[nodes], weights=weights))


@compiled
def _add_skate(
    made: Floats, first: int, feet: Ints, up: int, floor: float, contact: float, sums: Floats
) -> None:
    across, along, sign = (up + 1) % 3, (up + 2) % 3, 1.0 if up < 3 else -1.0
    for row in range(first, len(made)):
        for f in range(len(feet)):
            n = feet[f]
            height = (sign * made[row, n, up % 3] - floor) / contact
            if height < 1 and not math.isnan(made[row - 1, n, 0]):  # NaN is a marker's gap
                a = made[row, n, across] - made[row - 1, n, across]
                b = made[row, n, along] - made[row - 1, n, along]
                sums[n, _SKATE] += math.sqrt(a * a + b * b) * (2 - 2.0 ** max(height, 0.0))


@compiled
def _add_errors(
    made: Floats,
    local: Floats,
    true_local: Floats,
    true: Floats,
    seen: Bools,
    frames: Ints,
    gap_of_row: Ints,
    lead: int,
    axes: Floats,
    roots: Ints,
    weights: Floats,
    counts: Bools,
    sums: Floats,
    worst_frames: Ints,
    by_frame: Floats,
) -> float:
    """Adds to each node's sums, and returns the sum of the frames' L2P. With no `weights`, only pose errors.

    `by_frame` gets each scored frame's total and largest distance, over the nodes that count.
    `seen` is empty unless there are markers with gaps.
    """
    l2p, is_full, done = 0.0, len(weights) > 0, 0
    is_whole = len(seen) == 0
    for row in range(lead, len(made)):
        gap, stacked, total, farthest = gap_of_row[row], 0.0, 0.0, 0.0
        for n in range(len(roots)):
            if not (is_whole or seen[row, n]):
                continue
            x, y = made[row, n, 0] - true[row, n, 0], made[row, n, 1] - true[row, n, 1]
            z = made[row, n, 2] - true[row, n, 2]
            square = x * x + y * y + z * z
            distance = math.sqrt(square)
            if is_full and row >= 1 and (is_whole or seen[row - 1, n]):
                a = x - (made[row - 1, n, 0] - true[row - 1, n, 0])
                b = y - (made[row - 1, n, 1] - true[row - 1, n, 1])
                c = z - (made[row - 1, n, 2] - true[row - 1, n, 2])
                sums[n, _VELOCITY] += math.sqrt(a * a + b * b + c * c)
            if (
                is_full
                and row >= HISTORY
                and (is_whole or (seen[row - 1, n] and seen[row - 2, n] and seen[row - 3, n]))
            ):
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
            if not is_full:
                if counts[n]:
                    total, farthest = total + distance, max(farthest, distance)
                continue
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
        if gap >= 0:
            by_frame[done, 0], by_frame[done, 1], done = total, farthest, done + 1
    return l2p
