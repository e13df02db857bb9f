"""How far motions are from an original, frame by frame and node by node."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats, Ints, frozen, frozen_ints, in_chunks
from mocapstudio.maths.compiled import compiled
from mocapstudio.maths.threads import worked_ahead
from mocapstudio.model.clip import Motion


@dataclass(frozen=True, eq=False)
class Errors:
    """A table of errors, frames by nodes, kept only as its summaries along each side."""

    frames: Ints
    nodes: Ints
    frame_means: Floats
    frame_maxima: Floats
    node_means: Floats
    node_mean_squares: Floats
    node_maxima: Floats
    node_worst_frames: Ints

    @property
    def mean(self) -> float:
        return float(self.node_means.mean()) if len(self.nodes) else 0.0

    @property
    def rms(self) -> float:
        return float(np.sqrt(self.node_mean_squares.mean())) if len(self.nodes) else 0.0

    @property
    def maximum(self) -> float:
        return float(self.node_maxima.max(initial=0.0))

    @property
    def worst(self) -> tuple[int, int]:
        """The node and frame of the maximum."""
        column = self.node_maxima.argmax()
        return int(self.nodes[column]), int(self.node_worst_frames[column])


class _Tally:
    def __init__(self, frames: Ints, nodes: Ints) -> None:
        self.frames, self.nodes, self.done = frames, nodes, 0
        self.frame_means, self.frame_maxima = np.zeros((2, len(frames)))
        self.sums, self.squares, self.maxima = np.zeros((3, len(nodes)))
        self.worst_frames = np.full(len(nodes), frames[0], dtype=np.int64)

    def add(self, errors: Floats) -> None:
        """The next few frames' errors, `(frames, nodes)`."""
        rows = slice(self.done, self.done + len(errors))
        if errors.shape != (len(self.frames[rows]), len(self.nodes)):
            raise ValueError("the errors do not match the frames and nodes")
        self.done = rows.stop
        by_frame, by_node = (
            (self.frame_means[rows], self.frame_maxima[rows]),
            (self.sums, self.squares, self.maxima),
        )
        _accumulate(frozen(errors), frozen_ints(self.frames[rows]), *by_frame, *by_node, self.worst_frames)

    def result(self) -> Errors:
        return Errors(
            self.frames,
            self.nodes,
            self.frame_means,
            self.frame_maxima,
            self.sums / self.done,
            self.squares / self.done,
            self.maxima,
            self.worst_frames,
        )


@compiled
def _accumulate(
    errors: Floats,
    frames: Ints,
    frame_means: Floats,
    frame_maxima: Floats,
    sums: Floats,
    squares: Floats,
    maxima: Floats,
    worst_frames: Ints,
) -> None:
    for row in range(errors.shape[0]):
        total = highest = 0.0
        for node in range(errors.shape[1]):
            error = errors[row, node]
            total, highest = total + error, max(highest, error)
            sums[node] += error
            squares[node] += error * error
            if error > maxima[node]:
                maxima[node], worst_frames[node] = error, frames[row]
        frame_means[row], frame_maxima[row] = total / max(errors.shape[1], 1), highest


def measure(original: Motion, motions: Sequence[Motion], frames: Ints) -> list[tuple[Errors, Errors]]:
    """Each motion's position errors, in file units, and rotation errors, in degrees, on at least one frame.

    Position error is the world distance, at every node. Rotation error is the angle between local
    rotations, at the joints that have rotation channels.
    """
    nodes, turning = np.arange(len(original.skeleton)), original.skeleton.turning
    tallies = [(_Tally(frames, nodes), _Tally(frames, turning)) for _ in motions]
    chunks = [frames[:1], *in_chunks(frames[1:], len(nodes))]  # the first has no other thread beside it
    for tables in worked_ahead(partial(_tables, original, motions), chunks):
        for (distances, angles), (apart, turned) in zip(tallies, tables, strict=True):
            distances.add(apart)
            angles.add(turned)
    return [(distances.result(), angles.result()) for distances, angles in tallies]


def _tables(original: Motion, motions: Sequence[Motion], frames: Ints) -> list[tuple[Floats, Floats]]:
    with np.errstate(all="ignore"):  # overflow is reported once, with the scores
        truth, tables = original.at(frames), []
        true_positions = truth.positions()
        for motion in motions:
            poses = motion.at(frames)
            angles = quaternions.angle_between(poses.rotations, truth.rotations)
            apart = poses.positions() - true_positions
            apart *= apart
            distances = np.sqrt(apart[..., 0] + apart[..., 1] + apart[..., 2])
            tables.append((distances, np.degrees(angles.take(original.skeleton.turning, axis=1))))
    return tables
