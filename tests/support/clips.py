"""Small synthetic clips, and kinematics by SciPy to check the project's own against."""

import numpy as np
from scipy.spatial.transform import Rotation

from mocapstudio.model.channels import POSITIONS, ROTATIONS, SCALES, rotation_channels
from mocapstudio.model.clip import Clip
from mocapstudio.model.skeleton import Joint, Skeleton

ORDERS = ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"]


def random_skeleton(rng, joints=6, any_layout=False):
    """A tree in file order, with end sites. `any_layout` gives each joint 0 to 9 channels in any order."""
    nodes, path = [], []

    def add(name, parent, channels=(), is_end_site=False):
        offset = tuple(rng.uniform(-5, 5, 3).round(4).tolist())
        nodes.append(Joint(len(nodes), name, parent, offset, tuple(channels), is_end_site))

    for number in range(joints):
        kept = int(rng.integers(1, len(path) + 1)) if path and rng.random() < 0.35 else len(path)
        if kept < len(path):
            add(f"{nodes[path[-1]].name}_End", path[-1], is_end_site=True)
        del path[kept:]
        channels = (POSITIONS if not path else ()) + rotation_channels(ORDERS[rng.integers(6)])
        if any_layout and path:
            every = (*POSITIONS, *ROTATIONS, *SCALES)
            channels = [every[i] for i in rng.permutation(9)[: rng.integers(10)]]
        add(f"joint{number}", path[-1] if path else -1, channels)
        path.append(len(nodes) - 1)
    add(f"{nodes[path[-1]].name}_End", path[-1], is_end_site=True)
    return Skeleton(tuple(nodes))


def random_clip(seed, frames=40, joints=6, any_layout=False, degrees=60.0):
    """Smooth motion: each channel is a sum of slow sines, turning by about `degrees`."""
    rng = np.random.default_rng(seed)
    skeleton = random_skeleton(rng, joints, any_layout)
    shape = (3, 1, len(skeleton.columns))
    waves = np.sin(np.arange(frames)[:, None] * rng.uniform(0.02, 0.2, shape) + rng.uniform(0, 7, shape))
    sizes = [degrees if c in ROTATIONS else 3.0 if c in POSITIONS else 0.3 for _, c in skeleton.columns]
    middles = [float(c in SCALES) for _, c in skeleton.columns]
    return Clip.from_coordinates(skeleton, 1 / 30, (waves.mean(axis=0) * sizes + middles).round(5))


def composed(first, second):
    """SciPy's `first * second` by Hamilton's formula, which on long clips takes a fifth of the time."""
    (x, y, z, w), (a, b, c, d) = first.as_quat().T, second.as_quat().T
    vector = w * a + x * d + y * c - z * b, w * b + y * d + z * a - x * c, w * c + z * d + x * b - y * a
    return Rotation.from_quat(np.transpose([*vector, w * d - x * a - y * b - z * c]))


def reference_transforms(skeleton, coordinates):
    """For each node, a SciPy rotation, translations and scales, straight from BVH's rules."""
    columns = iter(coordinates.T)
    for joint in skeleton.joints:
        rotation = Rotation.identity(len(coordinates))
        translation = np.tile(joint.offset, (len(coordinates), 1))
        scale = np.ones_like(translation)
        for channel in joint.channels:
            values, axis = next(columns), "XYZ".index(channel[0])
            if channel.endswith("rotation"):
                turn = Rotation.from_rotvec(np.radians(values)[:, None] * np.eye(3)[axis])
                rotation = composed(rotation, turn)
            else:
                (translation if channel.endswith("position") else scale)[:, axis] = values
        yield rotation, translation, scale


def reference_matrices(skeleton, transforms):
    """World matrices, (frames, nodes, 4, 4)."""
    world = []
    for joint, (rotation, translation, scale) in zip(skeleton.joints, transforms, strict=True):
        local = np.tile(np.eye(4), (len(translation), 1, 1))
        local[:, :3, :3], local[:, :3, 3] = rotation.as_matrix() * scale[:, None], translation
        world.append(local if joint.parent < 0 else world[joint.parent] @ local)
    return np.stack(world, axis=1)


def reference_positions(clip):
    transforms = reference_transforms(clip.skeleton, clip.coordinates)
    return reference_matrices(clip.skeleton, transforms)[..., :3, 3]
