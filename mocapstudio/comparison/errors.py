"""How far motions are from an original, frame by frame and node by node."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats, Ints, in_chunks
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
        self.worst_frames = np.full(len(nodes), frames[0])

    def add(self, errors: Floats) -> None:
        rows = slice(self.done, self.done + len(errors))
        self.done = rows.stop
        if not len(self.nodes):
            return
        self.frame_means[rows], self.frame_maxima[rows] = errors.mean(axis=1), errors.max(axis=1)
        self.sums += errors.sum(axis=0)
        self.squares += np.einsum("fn,fn->n", errors, errors)
        worst_rows = errors.argmax(axis=0)
        maxima = errors[worst_rows, np.arange(len(self.nodes))]
        self.worst_frames = np.where(maxima > self.maxima, self.frames[rows][worst_rows], self.worst_frames)
        self.maxima = np.maximum(maxima, self.maxima)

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


def measure(original: Motion, motions: Sequence[Motion], frames: Ints) -> list[tuple[Errors, Errors]]:
    """Each motion's position errors, in file units, and rotation errors, in degrees, on at least one frame.

    Position error is the world distance, at every node. Rotation error is the angle between local
    rotations, at the joints that have rotation channels.
    """
    nodes, turning = np.arange(len(original.skeleton)), original.skeleton.turning
    tallies = [(_Tally(frames, nodes), _Tally(frames, turning)) for _ in motions]
    for chunk in in_chunks(frames, len(nodes)):
        truth = original.at(chunk)
        true_positions = truth.positions()
        for motion, (distances, angles) in zip(motions, tallies, strict=True):
            poses = motion.at(chunk)
            apart = poses.positions() - true_positions
            distances.add(np.sqrt(quaternions.dot(apart, apart)))
            angles.add(np.degrees(quaternions.angle_between(poses.rotations, truth.rotations)[:, turning]))
    return [(distances.result(), angles.result()) for distances, angles in tallies]
