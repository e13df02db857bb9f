from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

import mocapstudio
from mocapstudio.comparison.series import channels, node_errors, node_poses
from mocapstudio.document.capture import Capture, Reading
from mocapstudio.document.document import new_document
from mocapstudio.studio import edits
from mocapstudio.studio.explaining import Explainer
from mocapstudio.studio.studio import Studio
from tests.support.clips import random_clip, reference_positions, reference_transforms


def test_the_plots_numbers_are_those_of_scipy():
    clip = random_clip(5, degrees=200)
    made = mocapstudio.interpolate(clip, "quat-slerp", every=6, start=0)
    motions = [node_poses(each, np.arange(40), 1) for each in (clip, made)]
    true, turns = (list(reference_transforms(c.skeleton, c.coordinates))[1][0] for c in (clip, made))

    names, (own, angles) = channels(clip, 1, "euler", motions)
    np.testing.assert_allclose(own, clip.coordinates[:, 6:9], atol=1e-7)
    assert (Rotation.from_euler("".join(names), angles, degrees=True) * turns.inv()).magnitude().max() < 1e-8
    np.testing.assert_allclose(angles[::6], own[::6], atol=1e-6)

    _, (own, parts) = channels(clip, 1, "quaternion", motions)
    assert (Rotation.from_quat(parts) * turns.inv()).magnitude().max() < 1e-8
    assert min((own[1:] * own[:-1]).sum(axis=1).min(), (own * parts).sum(axis=1).min()) > 0

    _, (speeds, _) = channels(clip, 1, "speed", motions)
    np.testing.assert_allclose(speeds[1:, 0], np.degrees((true[1:] * true[:-1].inv()).magnitude()) * 30)
    np.testing.assert_allclose(channels(clip, 1, "position", motions)[1][1], reference_positions(made)[:, 1])

    distances = np.linalg.norm(reference_positions(made) - reference_positions(clip), axis=-1)
    np.testing.assert_allclose(node_errors(clip, made, np.arange(3, 30), False), distances[3:30], atol=1e-5)
    degrees = np.degrees((turns * true.inv()).magnitude())
    np.testing.assert_allclose(node_errors(clip, made, np.arange(40), True)[:, 1], degrees, atol=1e-4)


def test_plots_that_follow_key_edits_equal_those_made_afresh(tmp_path):
    document = new_document(Capture(Path("synthetic.bvh"), "", Reading(), random_clip(6, frames=90)))
    studio = Studio(document.with_methods(["quat-squad", "euler-bezier", "hold"]), home=tmp_path)
    studio.focus = studio.focus._replace(label="quat-squad", joint="joint2")
    following = Explainer(studio)
    for keys in ([*range(0, 90, 8)], [*range(0, 90, 8), 43], [*range(8, 90, 8), 43, 89], [20, 70]):
        studio.edit("Key", edits.set_keys(studio.document, keys))
        shown = []
        for explainer in (following, Explainer(studio)):
            for _ in range(2):  # asking is what starts the work
                studio.settle()
                heat, plot = explainer.heat, explainer.channels
            shown.append(np.concatenate([heat.errors, *plot.curves.values()], axis=None))
        assert len(plot.curves) == 4
        np.testing.assert_allclose(*shown, atol=1e-6)
