"""After an edit of the keys, only some frames are scored again. The result must be that of scoring all."""

from pathlib import Path

import numpy as np
import pytest

from mocapstudio.comparison.metrics import POSE_ERRORS
from mocapstudio.document.capture import Capture, Reading
from mocapstudio.document.document import new_document
from mocapstudio.document.layers import Predicted
from mocapstudio.interpolation.choices import choose
from mocapstudio.interpolation.keying import KeyedMotion
from mocapstudio.interpolation.methods import BUILT_IN
from mocapstudio.interpolation.reach import changed_spans
from mocapstudio.maths import quaternions
from mocapstudio.model.marker_sets import marker_clip
from mocapstudio.rendering.preparing import prepare
from mocapstudio.studio import edits
from tests.support.clips import random_clip

OPTIONS = (
    "euler-linear:unwrap=false",
    "expmap-linear:reparameterise=false",
    "expmap-cubic:reparameterise=false",
    "quat-slerp:translation=cubic",
    "hold:translation=original",
)
CLIP = random_clip(4, frames=1100, joints=3, degrees=260)  # its joints turn right round


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr("mocapstudio.comparison.live.CHUNK_POSES", 0)


def mean_of_the_keys(keys):
    """A plugin in which every key has a say on every frame."""
    made = KeyedMotion(CLIP, keys.key_frames, choose("quat-slerp")).at(keys.frames)
    return made.rotations, made.translations + keys.translations.mean(axis=0)


def keyed(clip, methods, every=5):
    document = new_document(Capture(Path("synthetic.bvh"), "", Reading(), clip)).with_methods(methods)
    return edits.set_keys(document, range(0, clip.frame_count, every))


def assert_as_if_scored_afresh(document):
    prepared = prepare(document)
    for edit in (
        lambda d: edits.toggle_key(d, 513),  # added
        lambda d: edits.toggle_key(d, 255),  # removed, on the last frame of a block
        lambda d: edits.set_keys(d, {*d.keys, 1099, 768} - {0}),  # the first and the last change
        lambda d: edits.set_range(d, 200, 900),
    ):
        document = edit(document)
        prepared, afresh = prepare(document, prepared), prepare(document)
        assert list(prepared.scores) == list(afresh.scores)
        assert len(afresh.errors) == len(document.layers) - 1
        for label, whole in afresh.errors.items():
            live = prepared.errors[label]
            for name in ("frames", "frame_means", "frame_maxima", "node_means", "node_maxima"):
                np.testing.assert_allclose(getattr(live, name), getattr(whole, name), 0, 1e-9, err_msg=label)
            for name in (*POSE_ERRORS, "worst_frame"):
                assert getattr(live.score, name) == pytest.approx(getattr(whole.score, name), abs=1e-9), label


def test_every_method_a_plugin_and_a_prediction():
    document = keyed(CLIP, [*BUILT_IN, *OPTIONS, choose(mean_of_the_keys)])
    made = Predicted("made", None, (0, 1099), CLIP.at(np.roll(np.arange(1100), 2)))
    assert_as_if_scored_afresh(document.with_sources(Predicted, [made]))


def test_markers_with_long_gaps():
    gaps = np.zeros((1100, len(CLIP.skeleton)), bool)
    gaps[100:510, 1] = gaps[256:700, 2] = True
    positions = np.where(gaps[..., None], np.nan, CLIP.positions())
    markers = marker_clip(CLIP.skeleton.names, CLIP.frame_time, positions)
    assert_as_if_scored_afresh(keyed(markers, ["quat-slerp", "euler-cardinal", "quat-cubic"]))


def test_only_the_blocks_near_the_key_are_scored_again():
    before = prepare(document := keyed(CLIP, ["quat-slerp", "quat-cubic", "quat-rational"]))
    after = prepare(edits.toggle_key(document, 573), before)
    redone = {
        label: [
            n
            for n, block in enumerate(live.blocks)
            if block.tally is not before.errors[label].blocks[n].tally
        ]
        for label, live in after.errors.items()
    }
    assert redone == {"quat-slerp": [4], "quat-cubic": [2, 3, 4, 5, 6], "quat-rational": list(range(9))}


@pytest.mark.parametrize("method", [name for name in (*BUILT_IN, *OPTIONS) if name != "learned"])
def test_no_pose_changes_outside_the_spans(method):
    rng, choice, frames = np.random.default_rng(0), choose(method), np.arange(1100)
    old = np.unique(rng.integers(1100, size=250))
    for _ in range(3):
        new = np.setxor1d(old, [rng.integers(1100), rng.choice(old)])
        firsts, lasts = changed_spans(choice, CLIP.skeleton, old, new).T
        outside = frames[~((frames[:, None] >= firsts) & (frames[:, None] <= lasts)).any(axis=1)]
        if len(outside):
            a, b = (KeyedMotion(CLIP, keys, choice).at(outside) for keys in (old, new))
            assert quaternions.angle_between(a.rotations, b.rotations).max() < 1e-9
            np.testing.assert_allclose(a.translations, b.translations, 0, 1e-9)
