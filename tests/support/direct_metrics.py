"""Every metric written out plainly with SciPy, straight from its definition."""

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from tests.support.clips import reference_transforms


def local_arrays(clip):
    """Quaternions (frames, nodes, 4), sign-continuous over the clip, and translations."""
    parts = list(reference_transforms(clip.skeleton, clip.coordinates))
    quaternions = np.stack([rotation.as_quat() for rotation, _, _ in parts], axis=1)
    for frame in range(1, len(quaternions)):
        quaternions[frame] *= np.sign((quaternions[frame] * quaternions[frame - 1]).sum(-1, keepdims=True))
    return quaternions, np.stack([translation for _, translation, _ in parts], axis=1)


def product(a, b):
    vector = a[..., 3:] * b[..., :3] + b[..., 3:] * a[..., :3] + np.cross(a[..., :3], b[..., :3])
    return np.concatenate(
        [vector, a[..., 3:] * b[..., 3:] - (a[..., :3] * b[..., :3]).sum(-1, keepdims=True)], -1
    )


def world(skeleton, quaternions, translations):
    turns, places = quaternions.copy(), translations.copy()
    for node, parent in enumerate(skeleton.parents):
        if parent >= 0:
            turns[:, node] = product(turns[:, parent], quaternions[:, node])
            places[:, node] = places[:, parent] + Rotation.from_quat(turns[:, parent]).apply(places[:, node])
    return turns, places


def normalised(quaternions, translations, facing_frame, forward):
    """Centred on the root's mean XZ, and turned about Y to face +X."""
    quaternions, translations = quaternions.copy(), translations.copy()
    translations[:, 0] -= translations[:, 0].mean(axis=0) * [1, 0, 1]
    ahead = Rotation.from_quat(quaternions[facing_frame, 0]).apply(np.eye(3)[forward]) * [1, 0, 1]
    turn = Rotation.from_rotvec([0, np.arctan2(ahead[2], ahead[0]), 0])
    np.testing.assert_allclose(turn.apply(ahead) / np.linalg.norm(ahead), [1, 0, 0], atol=1e-9)
    quaternions[:, 0], translations[:, 0] = (
        product(turn.as_quat(), quaternions[:, 0]),
        turn.apply(translations[:, 0]),
    )
    return quaternions, translations


def windows(clip, length, step, forward):
    quaternions, translations = local_arrays(clip)
    first = 0
    while first + length < clip.frame_count:
        yield normalised(
            quaternions[first : first + length], translations[first : first + length], 9, forward
        )
        first += step


def deviations(clips, forward):
    places = [world(c.skeleton, *window)[1] for c in clips for window in windows(c, 50, 20, forward)]
    return np.concatenate(places).std(axis=0)


def filled(method, quaternions, translations):
    """All the frames, made from the first and the last by 'hold' or 'quat-slerp'."""
    count = len(quaternions)
    if method == "hold":
        return tuple(part[[0] * (count - 1) + [-1]] for part in (quaternions, translations))
    made = np.stack(
        [
            Slerp([0, count - 1], Rotation.from_quat(q[[0, -1]]))(range(count)).as_quat()
            for q in quaternions.swapaxes(0, 1)
        ],
        axis=1,
    )
    made *= np.sign((made * quaternions[0]).sum(-1, keepdims=True))
    return made, np.linspace(translations[0], translations[-1], count)


def benchmark_metrics(skeleton, spans, method, spread, joints):
    """L2Q, L2P and NPSS. A span is a normalised gap with the frame on each side of it."""
    l2q, l2p, distances, weights = [], [], [], []
    for span in spans:
        true_q, true_p, made_q, made_p = (
            part[1:-1, joints]
            for motion in (span, filled(method, *span))
            for part in world(skeleton, *motion)
        )
        l2q += list(np.sqrt(((made_q - true_q) ** 2).sum(axis=(1, 2))))
        l2p += list(np.sqrt((((made_p - true_p) / spread[joints]) ** 2).sum(axis=(1, 2))))
        true, made = (np.fft.fft(q.reshape(len(q), -1), axis=0).real ** 2 for q in (true_q, made_q))
        distances += list(np.abs(np.cumsum(true / true.sum(0), 0) - np.cumsum(made / made.sum(0), 0)).sum(0))
        weights += list(true.sum(0))
    return {"l2q": np.mean(l2q), "l2p": np.mean(l2p), "npss": np.average(distances, weights=weights)}


def transition_metrics(clips, training, method, gap, forward):
    skeleton = clips[0].skeleton
    spans = [tuple(a[9 : 11 + gap] for a in window) for c in clips for window in windows(c, 65, 40, forward)]
    joints = [node for node, joint in enumerate(skeleton.joints) if not joint.is_end_site]
    return benchmark_metrics(skeleton, spans, method, deviations(training, forward), joints)


def jerk(places, fps):
    return np.linalg.norm(places[3:] - 3 * places[2:-1] + 3 * places[1:-2] - places[:-3], axis=-1) * fps**3


def skate(feet, floor, contact):
    heights = np.maximum(feet[1:, :, 1] - floor, 0)
    travel = np.linalg.norm(np.diff(feet[..., [0, 2]], axis=0), axis=-1)
    return np.where(heights < contact, travel * (2 - 2 ** np.minimum(heights / contact, 9)), 0).mean()
