"""How far a glTF file, in the independent player, is from a clip worked out by SciPy."""

from typing import NamedTuple

import numpy as np

from tests.support.clips import composed, reference_matrices, reference_transforms
from tests.support.gltf_player import GltfPlayer


class Played(NamedTuple):
    apart: np.ndarray  # (frames, nodes, 3, 4): the difference of the world transforms, in file units
    degrees: np.ndarray  # (frames, nodes)

    @property
    def distances(self):
        return np.linalg.norm(self.apart[..., 3], axis=-1)


def transforms_between(transforms, part):
    """Reference transforms that far from each frame to the next."""
    for rotation, translation, scale in transforms:
        step = composed(rotation[:-1].inv(), rotation[1:]).as_rotvec()
        yield (
            composed(rotation[:-1], type(rotation).from_rotvec(part * step)),
            *((1 - part) * values[:-1] + part * values[1:] for values in (translation, scale)),
        )


def play(path, clip, metres_per_unit=0.01, part=0.0, clock=np.float64, player=GltfPlayer):
    """On every frame, or `part` of the way from each to the next, at times held as `clock`."""
    player, skeleton = player(path), clip.skeleton
    truth = list(reference_transforms(skeleton, clip.coordinates))
    truth = list(transforms_between(truth, part)) if part else truth
    seconds = (
        ((np.arange(clip.frame_count - bool(part)) + part) * clip.frame_time).astype(clock).astype(float)
    )
    index = {name: node for node, name in enumerate(player.names)}
    nodes = [index[name] for name in skeleton.names]
    world = player.world_matrices(seconds)[:, nodes, :3]
    world[..., 3] /= metres_per_unit
    angles = [
        composed(player.local_rotations(node, seconds).inv(), rotation).magnitude()
        for node, (rotation, _, _) in zip(nodes, truth, strict=True)
    ]
    return Played(world - reference_matrices(skeleton, truth)[:, :, :3], np.degrees(angles).T)


def assert_bounds_hold(path, clip, tolerance, metres_per_unit=0.01, max_angle=10.0, player=GltfPlayer):
    """All three default bounds. Returns the distances on the frames."""
    on_frames = play(path, clip, metres_per_unit, player=player)
    assert (on_frames.distances <= tolerance).all(), (on_frames.distances / tolerance).max()
    assert on_frames.degrees.max() <= max_angle
    if clip.frame_count > 1:
        assert (
            play(path, clip, metres_per_unit, part=0.5, player=player).distances <= 2 * np.asarray(tolerance)
        ).all()
    return on_frames.distances
