"""A skeleton as the network sees it: trees of points, with no names, axes or rest pose."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mocapstudio.maths.arrays import Floats, Ints

Singles = NDArray[np.float32]

_COINCIDENT = 1e-3  # of the longest bone
_STRETCH = 1.5  # a link whose length changes by more than this factor is no bone
# The network's work grows as the square of the points that it takes together.
_MOST_LOOSE, _MOST_POINTS = 64, 256


@dataclass(frozen=True, eq=False)
class Tree:
    """Points joined by bones. Parents come first, and a root's is -1."""

    parents: Ints

    @cached_property
    def above(self) -> Ints:
        """Each point's parent, or itself."""
        return np.where(self.parents < 0, np.arange(len(self.parents)), self.parents)

    @cached_property
    def to_parent(self) -> Singles:
        """`(points, points)`: a row picks the point's parent, if it has one."""
        return (self.parents[:, None] == np.arange(len(self.parents))).astype(np.float32)

    @cached_property
    def child_counts(self) -> Singles:
        return self.to_parent.sum(axis=0)

    @cached_property
    def to_children(self) -> Singles:
        """A row takes the mean of the point's children."""
        return np.ascontiguousarray(self.to_parent.T / np.maximum(self.child_counts, 1)[:, None])

    @cached_property
    def lineage(self) -> Singles:
        """A row marks the point and its ancestors."""
        marks = np.eye(len(self.parents), dtype=np.float32)
        for point in np.flatnonzero(self.parents >= 0):
            marks[point] += marks[self.parents[point]]
        return marks


@dataclass(frozen=True, eq=False)
class Body:
    nodes: Ints  # the skeleton's node at each point
    tree: Tree


def subtree(parents: Ints, kept: Ints) -> Tree:
    """The tree of the increasing nodes `kept`, each hung from its nearest ancestor among them."""
    nearest = np.full(len(parents) + 1, -1)
    nearest[kept] = np.arange(len(kept))
    for node, parent in enumerate(parents):
        if nearest[node] < 0:
            nearest[node] = nearest[parent]
    return Tree(nearest[parents[kept]])


def find_bodies(parents: Ints, positions: Floats) -> list[Body]:
    """The bodies that move in these world positions `(poses, nodes, 3)`.

    Nodes that coincide are one point. A link that stretches, as from a reference node to the hips, parts two
    bodies. Points with no bone at all are taken together, as a cloud.
    """
    lengths = np.linalg.norm(positions - positions[:, parents], axis=-1)
    shortest, longest = lengths.min(axis=0), lengths.max(axis=0)
    is_bone = (parents >= 0) & (longest <= _STRETCH * shortest)
    is_merged = (parents >= 0) & (longest <= _COINCIDENT * longest[is_bone].max(initial=0))
    linked, roots = np.where(is_bone | is_merged, parents, -1), np.arange(len(parents))
    for node in np.flatnonzero(linked >= 0):
        roots[node] = roots[linked[node]]
    moves = np.ptp(positions, axis=0).any(axis=-1)
    groups = [np.flatnonzero((roots == root) & ~is_merged) for root in np.unique(roots[moves])]
    loose = np.array([group[0] for group in groups if len(group) == 1], np.int64)
    clouds = np.array_split(loose, -(-len(loose) // _MOST_LOOSE)) if len(loose) else []
    # In a huge tree, the points on the longest bones lead and the rest follow.
    ranks = np.where(linked < 0, -np.inf, -longest)
    trees = [np.sort(g[ranks[g].argsort(kind="stable")[:_MOST_POINTS]]) for g in groups if len(g) > 1]
    return [Body(nodes, subtree(linked, nodes)) for nodes in (*trees, *clouds)]
