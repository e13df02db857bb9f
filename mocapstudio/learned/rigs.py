"""Other rigs made from the one in hand, so that the network leans on no one skeleton."""

import numpy as np
from numpy.random import Generator

from mocapstudio.learned.bodies import Body, Tree, subtree
from mocapstudio.learned.synthetic import log_uniform
from mocapstudio.maths.arrays import Floats, Ints


def reproportioned(rng: Generator, parents: Ints) -> Floats:
    """A factor `(nodes, 1)` for each node's offset. A root's travel stays as it is."""
    spread = rng.choice([0.0, 0.08, 0.4], p=[0.5, 0.4, 0.1])
    return np.where(parents < 0, 1.0, np.exp(spread * rng.normal(size=len(parents))))[:, None]


def rerigged(rng: Generator, body: Body, positions: Floats, up: Floats) -> tuple[Tree, Floats]:
    """Another tree of points that moves with the body. `positions` are `(gaps, poses, nodes, 3)`."""
    tree, points = body.tree, positions[:, :, body.nodes]
    count, chance = len(tree.parents), rng.random()
    kept = np.ones(count, np.bool_)
    if chance < 0.05:  # one limb, or half of the body
        sizes = tree.lineage.sum(axis=0)
        kept = tree.lineage[:, rng.choice(np.flatnonzero(sizes >= min(4, sizes.max())))] > 0
    elif chance < 0.4 or count > 32:  # fewer joints, and the shortest bones go first
        bones = np.linalg.norm(points[0, 0] - points[0, 0, tree.above], axis=-1)
        odds = rng.uniform(0, 0.3) + rng.uniform(0.6 * (count > 32), 0.9) * (bones < 0.25 * bones.max())
        kept = (rng.random(count) > np.minimum(odds, 0.9)) | (tree.parents < 0)
    parents, points = subtree(tree.parents, np.flatnonzero(kept)).parents, points[:, :, kept]
    if (chance := rng.random()) < 0.08:
        parents, points = _with_twigs(rng, parents, points)
    elif chance < 0.16:
        parents, points = _split(rng, parents, points)
    elif chance < 0.2:  # a root-motion node on the floor
        heights = np.einsum("gfpi,gi->gfp", points, up)
        shadow = (
            points[:, :, 0] - (heights[:, :, 0] - heights.min(axis=(1, 2))[:, None])[..., None] * up[:, None]
        )
        parents, points = np.append(-1, parents + 1), np.concatenate([shadow[:, :, None], points], axis=2)
    return Tree(parents), points


def _split(rng: Generator, parents: Ints, points: Floats) -> tuple[Ints, Floats]:
    """With a twist joint along some bones."""
    rows, new_parents, new_index = [], [], {-1: -1}
    unit = np.eye(len(parents))
    for point, parent in enumerate(parents):
        above = new_index[parent]
        if parent >= 0 and rng.random() < 0.25:
            rows.append(unit[parent] + rng.uniform(0.2, 0.8) * (unit[point] - unit[parent]))
            new_parents.append(above)
            above = len(rows) - 1 if rng.random() < 0.7 else above
        new_index[point] = len(rows)
        rows.append(unit[point])
        new_parents.append(above)
    return np.array(new_parents), np.array(rows) @ points


def _with_twigs(rng: Generator, parents: Ints, points: Floats) -> tuple[Ints, Floats]:
    """With short chains, like fingers or the bones of a face, on some points."""
    above, rows, new_parents = Tree(parents).above, list(np.eye(len(parents))), list(parents)
    for point in rng.integers(len(parents), size=2):
        bones = np.array([rows[point] - rows[above[point]], rows[above[point]] - rows[above[above[point]]]])
        for _ in range(rng.integers(1, 5)):
            tip, step = point, (rng.normal(size=2) * [1, 0.2] * log_uniform(rng, 0.1, 0.5)) @ bones
            for _ in range(rng.integers(1, 4)):
                rows.append(rows[tip] + step)
                new_parents.append(tip)
                tip = len(rows) - 1
    return np.array(new_parents), np.array(rows) @ points
