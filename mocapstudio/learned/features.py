"""What the network is told of each point in each gap.

A point has some world vectors. The network sees only their angles and relative lengths, and answers with
weights on them. So its answer moves, turns, mirrors and scales with the motion.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mocapstudio.learned.bodies import Singles, Tree
from mocapstudio.learned.windows import SIDE, Windows, stencils
from mocapstudio.maths.arrays import Floats
from mocapstudio.maths.compiled import compiled

Column = NDArray[Any]  # one feature, of a shape that broadcasts to (gaps, points)

VECTORS = 32
_COSINES = VECTORS * (VECTORS - 1) // 2
FEATURES = _COSINES + VECTORS + 31

# A point's own vectors: travel before, in and after the gap; six differences; two for the cubics' quarrel.
_TRAVEL, _DIFFERENCES, _QUARREL = slice(0, 3), slice(3, 9), slice(9, 11)
_OF_PARENT, _OF_CHILDREN, _OF_CENTRE = [1, 3, 4, 5, 6, 9, 10], [1, 3, 4, 5], [1, 3, 4, 5, 6]
_SHAPE = 5  # the last vectors, which are of the pose and not of the motion
_IS_LONG = np.isin(np.arange(VECTORS), [0, 1, 2, 11, 18, 22, *range(VECTORS - _SHAPE, VECTORS)])
# The cubic follows the lower differences, so it is the higher that tell how far off it may be.
_ROUGHNESS = np.array([0, 0, 0, 1e-4, 3e-3, 0.3, 0.5, 0.3, 0.3, 0.3, 0.3], np.float32)


class Gaps(NamedTuple):
    """One body's world positions around some gaps."""

    windows: Windows
    keys: Floats  # (gaps, window, points, 3)
    thirds: Floats  # (gaps, 2, points, 3): on the damped cubic
    frame_time: Floats | float
    up: Floats  # (gaps, 3) or (3,): of unit length, or zero where it is not known


class Described(NamedTuple):
    features: Singles  # (gaps, points, FEATURES)
    vectors: Singles  # (gaps, points, 3, VECTORS), in body sizes: what corrections are made of
    directions: Singles  # the same, of about unit length
    masses: Singles  # (gaps, points), adding up to 1
    roughness: Singles  # (gaps, points), in body sizes: how far the cubic may be off
    sizes: Floats  # (gaps,)


def _lengths(vectors: Singles) -> Singles:
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def _masses(tree: Tree, pose: Floats) -> Floats:
    """By the squares of the bones that meet at each point, so that fingers count for little."""
    bones = np.square(pose - pose[:, tree.above]).sum(axis=-1)
    masses = bones + bones @ tree.to_parent
    masses += 1e-3 * masses.mean(axis=1, keepdims=True) + 1e-200
    return masses / masses.sum(axis=1, keepdims=True)


def describe(tree: Tree, gaps: Gaps) -> Described:
    count, window, points, _ = gaps.keys.shape
    middle = gaps.keys[:, SIDE - 1 : SIDE + 1].mean(axis=1)
    shares = _masses(tree, gaps.keys[:, SIDE])
    centre = (shares[:, None] @ middle)[:, None]
    pose = middle - centre[:, 0]
    radius = np.sqrt(np.einsum("gp,gpi,gpi->g", shares, pose, pose))
    travel = np.ptp(np.concatenate([gaps.keys, gaps.thirds], axis=1), axis=1).max(axis=(1, 2))
    sizes = np.maximum(4 * radius, 0.05 * travel)  # a lone point has only its travel
    sizes[sizes < 1e-100] = 1.0
    scale = 1 / sizes[:, None, None, None]
    keys, masses = (gaps.keys - centre) * scale, shares.astype(np.float32)

    # In double precision as far as the differences, which cancel most digits.
    own = (stencils(gaps.windows.steps) @ keys.reshape(count, window, -1)).reshape(count, -1, points, 3)
    early, late = (own[:, _QUARREL] - (gaps.thirds - centre) * scale).swapaxes(0, 1)
    own[:, _QUARREL] = np.stack([4 * (early + late), 8 * (late - early)], axis=1)
    motion = np.ascontiguousarray(own.transpose(0, 2, 3, 1), np.float32)
    place = (pose * scale[:, 0]).astype(np.float32)
    up = np.broadcast_to(gaps.up, (count, 3)).astype(np.float32)

    def mixed(rows: Singles, values: Singles) -> Singles:
        return (rows @ values.reshape(count, points, -1)).reshape(count, -1, *values.shape[2:])

    relative, bones = motion - motion[:, tree.above], place - place[:, tree.above]
    shape = (bones, mixed(tree.to_children, bones), bones[:, tree.above], place, up[:, None] + 0 * place)
    vectors = np.concatenate(
        [
            motion,
            relative[..., _OF_PARENT],
            mixed(tree.to_children, relative[..., _OF_CHILDREN]),
            mixed(masses[:, None], motion[..., _OF_CENTRE]).repeat(points, axis=1),
            np.stack(shape, axis=-1),
        ],
        axis=-1,
    )
    squares = np.einsum("gpiv,gpiv->gpv", vectors, vectors)
    rough = squares[..., : len(_ROUGHNESS)] @ _ROUGHNESS
    rough += (
        np.float32(3e-3)
        * squares[..., 1]
        * (gaps.windows.steps[:, [SIDE - 2, SIDE]] == 0).any(axis=1)[:, None]
    )
    rough = np.sqrt(rough + 0.05 * (masses * rough).sum(axis=1, keepdims=True) + 1e-16)[..., None]
    yardsticks = np.where(np.arange(VECTORS) < VECTORS - _SHAPE, rough, np.float32(0.1))
    softened = np.sqrt(squares + np.square(0.03 * yardsticks))
    directions = vectors / softened[:, :, None]

    features = np.empty((count, points, FEATURES), np.float32)
    _cosines(directions.reshape(-1, 3, VECTORS), features.reshape(-1, FEATURES))
    features[..., _COSINES : _COSINES + VECTORS] = np.minimum(np.log(softened / yardsticks), 7)
    heights = (keys[:, SIDE - 2 : SIDE + 2] @ up[:, None, :, None])[..., 0]
    columns: list[Column] = [
        *_of_time(gaps),
        *_of_tree(tree, _lengths(bones), masses),
        *_of_heights(heights, up),
        np.log(rough[..., 0] + 1e-5) / 2 + 2,
        *(
            np.log(_lengths(np.diff(keys[:, first : first + 2], axis=1)[:, 0]) + 1e-3) / 2 + 1.5
            for first in (1, 5)
        ),
    ]
    for number, column in enumerate(columns, _COSINES + VECTORS):
        features[..., number] = column
    # A long vector lends its direction, at the scale of what there is to correct.
    ceilings = np.where(_IS_LONG, rough, 4 * rough)
    vectors *= (ceilings / np.hypot(softened, np.where(_IS_LONG, yardsticks / 3, ceilings)))[:, :, None]
    return Described(features, vectors, directions, masses, rough[..., 0], sizes)


def _of_time(gaps: Gaps) -> list[Column]:
    seconds = np.clip(gaps.windows.lengths * gaps.frame_time, 0.01, 3.0)
    steps = np.delete(gaps.windows.steps, SIDE - 1, axis=1).T
    ratios = np.log(np.clip(np.where(steps > 0, steps, 1), 0.01, 10))
    return [column[:, None] for column in (2 * np.log(seconds / 0.2), *ratios, *(2.0 * (steps == 0)))]


def _of_tree(tree: Tree, bones: Singles, masses: Singles) -> list[Column]:
    return [
        2 * (tree.parents < 0).astype(np.float32),
        2 * (tree.child_counts == 0).astype(np.float32),
        np.minimum(tree.child_counts, 4) - 1,
        4 * np.minimum(bones @ tree.lineage.T, 2) - 1,  # the way from the root
        np.log(bones @ tree.lineage - bones + 0.01) + 2,  # the bones that it carries
        np.log(masses @ tree.lineage + 1e-3) / 2 + 1,
        np.log(masses + 1e-4) / 2 + 2,
        np.log(bones.sum(axis=1, keepdims=True) + 0.1) - 1,
    ]


def _of_heights(heights: Floats, up: Singles) -> list[Column]:
    """Above the lowest point of the four nearest keys, which stands for the floor even on stairs."""
    is_known = np.any(up, axis=1, keepdims=True)
    above = np.log(heights - heights.min(axis=(1, 2), keepdims=True) + 0.01) + 2
    return [
        2.0 * ~is_known,
        *(above.swapaxes(0, 1) * is_known),
        *((above[:, 1:3].min(axis=2).T[..., None] + 2) * is_known),
    ]


@compiled
def _cosines(directions: Singles, out: Singles) -> None:
    for row in range(len(out)):
        x, y, z, cosines, at = directions[row, 0], directions[row, 1], directions[row, 2], out[row], 0
        for a in range(1, VECTORS):
            for b in range(a):
                cosines[np.uint64(at + b)] = x[a] * x[b] + y[a] * y[b] + z[a] * z[b]
            at += a
