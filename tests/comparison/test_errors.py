import numpy as np

from mocapstudio.comparison.errors import measure
from mocapstudio.maths.arrays import CHUNK_POSES
from tests.support.clips import random_clip, reference_positions


def test_errors_keep_their_frames_when_threads_share_a_long_clip():
    clip = random_clip(1, frames=CHUNK_POSES // 2)
    other = clip.at(np.random.default_rng(0).permutation(clip.frame_count))
    frames = np.flatnonzero(np.arange(clip.frame_count) % 7)
    table = np.linalg.norm(reference_positions(other) - reference_positions(clip), axis=-1)[frames]

    [(distances, _)] = measure(clip, [other], frames)

    np.testing.assert_allclose(distances.frame_means, table.mean(axis=1), atol=1e-9)
    np.testing.assert_allclose(distances.node_maxima, table.max(axis=0), atol=1e-9)
    np.testing.assert_array_equal(distances.node_worst_frames, frames[table.argmax(axis=0)])
