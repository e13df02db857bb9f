from pathlib import Path

import numpy as np
import pytest

from mocapstudio import MocapError
from mocapstudio.comparison.compare import compare_keyed
from mocapstudio.comparison.live import score_live
from mocapstudio.comparison.metrics import POSE_ERRORS
from mocapstudio.comparison.options import ScoreOptions
from mocapstudio.comparison.protocols import why_not_covered
from mocapstudio.interpolation.choices import choose_all
from mocapstudio.interpolation.keying import KeyedMotion, choose_keys
from mocapstudio.maths.arrays import CHUNK_POSES
from tests.support.clips import random_clip, reference_positions


def test_errors_keep_their_frames_when_threads_share_a_long_clip():
    clip = random_clip(1, frames=CHUNK_POSES // 2)
    other = clip.at(np.random.default_rng(0).permutation(clip.frame_count))
    frames = np.flatnonzero(np.arange(clip.frame_count) % 7)
    table = 2.54 * np.linalg.norm(reference_positions(other) - reference_positions(clip), axis=-1)[frames]

    live = score_live(clip, {"other": other}, frames, "in")["other"]

    np.testing.assert_allclose(live.frame_means, table.mean(axis=1), atol=1e-9)
    np.testing.assert_allclose(live.frame_maxima, table.max(axis=1), atol=1e-9)
    np.testing.assert_allclose(live.node_means, table.mean(axis=0), atol=1e-9)
    np.testing.assert_allclose(live.node_maxima, table.max(axis=0), atol=1e-9)
    np.testing.assert_array_equal(live.node_worst_frames, frames[table.argmax(axis=0)])


def test_live_scores_are_the_numbers_of_a_comparison():
    clip, choices = random_clip(2, frames=5000), choose_all(["hold", "quat-cubic"])
    keying = choose_keys(clip, 9, start=4, end=4900)
    motions = {choice.label: KeyedMotion(clip, keying.keys, choice) for choice in choices}
    full = compare_keyed(clip, keying, choices, ScoreOptions(unit="mm")).methods
    for label, live in score_live(clip, motions, keying.scored_frames, "mm").items():
        for name in (*POSE_ERRORS, "worst_frame"):
            assert getattr(live.score, name) == pytest.approx(getattr(full[label], name), rel=1e-12)
        assert (live.score.worst_joint, live.score.npss) == (full[label].worst_joint, None)


@pytest.mark.parametrize("translation", [None, "cubic"])
def test_a_motion_that_covers_only_some_of_the_frames_is_never_ranked(translation):
    clip, part = random_clip(3, frames=41), random_clip(3, frames=41)
    keying, scoring = choose_keys(clip, 10, start=0), ScoreOptions(translation=translation)
    part.covers = 1, 38
    cause = "it covers frames 1 to 38, and 1 to 39 are scored"
    with pytest.raises(MocapError, match=f"^mine: {cause}"):
        score_live(clip, {"mine": part}, keying.scored_frames)
    part.path = Path("part.npz")
    with pytest.raises(MocapError, match=f"^part.npz: {cause}"):
        compare_keyed(clip, keying, [], scoring, {"mine": part})
    part.covers = 1, 39
    assert why_not_covered("mine", part, keying.scored_frames) is None
    assert list(compare_keyed(clip, keying, [], scoring, {"mine": part}).methods) == ["mine"]
