"""Synthetic clips of a leg, each with one planted cause."""

import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import mocapstudio
from mocapstudio.comparison.blame import blame
from mocapstudio.interpolation.choices import choose
from mocapstudio.interpolation.keying import KeyedMotion
from mocapstudio.model.clip import Clip
from tests.support.clips import random_clip, reference_matrices, reference_transforms
from tests.support.legs import COLUMNS, FRAMES, LEG, about_z, leg, past_the_pole, wrapping
from tests.support.needs import real_file

KEYS = FRAMES[::10]
PLANTED_ON = pytest.mark.parametrize("joint", COLUMNS)


def blamed(clip, method, **options):
    score = next(iter(mocapstudio.compare(clip, [method], keys=KEYS.tolist(), **options).methods.values()))
    assert score.worst_joint in ("Foot", "Foot_End")  # where it shows is not where it is made
    return score.blame


@PLANTED_ON
@pytest.mark.parametrize("curve", ["linear", "cardinal", "bezier", "bspline"])
def test_a_wrap(joint, curve):
    found = blamed(wrapping(joint), f"euler-{curve}:unwrap=false")
    assert (found.joint, found.part, found.reason) == (joint, "rotation", "wrap")
    assert "Zrotation goes the long way round from frame 30 to 40" in found.explanation


def test_a_wrap_is_found_in_a_plugin_and_in_a_prediction():
    clip = wrapping("Thigh")
    columns = [np.interp(FRAMES, KEYS, column) for column in clip.coordinates[KEYS].T]
    made = Clip.from_coordinates(LEG, clip.frame_time, np.column_stack(columns))

    def naive(keys):
        return made.rotations, made.translations

    result = mocapstudio.compare(clip, [naive], keys=KEYS.tolist(), predictions={"made": made})
    assert [(s.blame.joint, s.blame.reason) for s in result.methods.values()] == [("Thigh", "wrap")] * 2


def test_a_rotation_vector_that_winds_up():
    spin = Rotation.from_euler("YX", np.c_[5.2 * FRAMES, 0 * FRAMES + 12], degrees=True)
    clip = leg("Hips", spin.as_euler("ZYX", degrees=True))
    found = blamed(clip, "expmap-linear:reparameterise=false")
    assert (found.joint, found.reason) == ("Hips", "wrap")
    assert "rotation vector" in found.explanation


@PLANTED_ON
@pytest.mark.parametrize("method", ["euler-linear", "euler-cardinal"])
def test_gimbal_lock(joint, method):
    found = blamed(past_the_pole(joint), method)
    assert (found.joint, found.part, found.reason) == (joint, "rotation", "gimbal_lock")
    assert "Yrotation comes within" in found.explanation
    assert "on frame 35" in found.explanation


@pytest.mark.parametrize("planted", [wrapping, past_the_pole])
def test_a_method_that_cannot_make_the_mistake_is_not_accused_of_it(planted):
    clip = planted("Thigh")
    held = KeyedMotion(clip, KEYS, choose("hold"))
    found = [blame(clip, held, frame, 4, KEYS) for frame in range(21, 50) if frame % 10]
    assert {(it.joint, it.reason) for it in found} == {("Thigh", None)}
    assert all("the keys are enough" in it.explanation for it in found)


@PLANTED_ON
@pytest.mark.parametrize("method", ["quat-slerp", "euler-cardinal", "hold"])
@pytest.mark.parametrize(
    ("spoilt", "words"),
    [
        (slice(34, 35), "of 60° on this frame"),
        (slice(33, 37), "of 60° on this frame"),
        (slice(40, 41), "of 60° on the key at frame 40"),
        (slice(44, None), "jumps by 60° on frame 44"),
    ],
)
def test_a_glitch(joint, method, spoilt, words):
    degrees = np.zeros(len(FRAMES))
    degrees[spoilt] = 60
    found = blamed(leg(joint, about_z(degrees)), method)
    assert (found.joint, found.part, found.reason) == (joint, "rotation", "glitch")
    assert words in found.explanation


@PLANTED_ON
@pytest.mark.parametrize("method", ["euler-linear", "quat-cubic"])
def test_motion_faster_than_the_keys(joint, method):
    swing = 30 * np.sin(np.pi * FRAMES / 10) ** 2  # nothing of it is on a key
    found = blamed(leg(joint, about_z(swing)), method)
    assert (found.joint, found.reason, found.error) == (joint, "fast_motion", pytest.approx(30))
    assert "turns through 60°" in found.explanation


def test_a_bounce_is_put_on_the_position_of_the_root_in_centimetres():
    coordinates = np.zeros((len(FRAMES), 15))
    coordinates[:, 1] = 4 * np.sin(np.pi * FRAMES / 10) ** 2
    result = mocapstudio.compare(Clip.from_coordinates(LEG, 1 / 60, coordinates), "quat-slerp", unit="in")
    found = result.methods["quat-slerp"].blame
    assert (found.joint, found.part, found.reason) == ("Hips", "position", "fast_motion")
    assert (found.distance, found.error) == pytest.approx((4 * 2.54, 4 * 2.54))
    assert "off by 10.2 cm" in found.explanation


def test_no_error_has_no_blame():
    still = Clip.from_coordinates(LEG, 1 / 60, np.full((len(FRAMES), 15), 7.0))
    assert mocapstudio.compare(still, "quat-cubic").to_dict()["methods"]["quat-cubic"]["blame"] is None


@pytest.mark.parametrize("seed", range(6))
def test_the_joint_is_the_one_that_alone_moves_the_node_most(seed):
    clip = random_clip(seed, joints=8, any_layout=True)
    other, skeleton = clip.at(np.roll(np.arange(clip.frame_count), 3)), clip.skeleton
    true, made = (list(reference_transforms(skeleton, c.coordinates[17:18])) for c in (clip, other))
    places = [
        reference_matrices(skeleton, true[:n] + made[n : n + 1] + true[n + 1 :])[0, :, :3, 3]
        for n in range(len(skeleton) + 1)
    ]
    moved = np.linalg.norm(np.array(places[:-1]) - places[-1], axis=-1)
    for node in range(len(skeleton)):
        found = blame(clip, other, 17, node)
        assert found.joint == skeleton.names[moved[:, node].argmax()]
        assert found.distance == pytest.approx(moved[:, node].max())


def test_the_console_the_json_the_table_and_the_report_give_it(tmp_path, cli):
    mocapstudio.save(past_the_pole("Thigh"), clip := tmp_path / "leg.bvh")
    command = ["compare", str(clip), "--methods", "euler-linear"]
    result = mocapstudio.compare(clip, "euler-linear", report=tmp_path / "r.html")
    words = result.methods["euler-linear"].blame.explanation
    assert words.startswith("the rotation of Thigh is off by")
    assert words[1:] in (tmp_path / "r.html").read_text("utf-8")
    assert [(row["blame_joint"], row["blame_reason"]) for row in result] == [("Thigh", "gimbal_lock")]
    assert "euler-linear\n      the rotation of Thigh: gimbal lock, as its Yrotation" in cli(*command).out
    found = json.loads(cli(*command, "--json").out)["methods"]["euler-linear"]["blame"]
    assert (found["joint"], found["reason"], found["explanation"]) == ("Thigh", "gimbal_lock", words)


def test_a_spike_on_the_foot_of_a_real_clip_is_put_on_the_hips():
    result = mocapstudio.compare(real_file("cmu/05_20.bvh"), "expmap-linear:reparameterise=false", every=30)
    (score,) = result.methods.values()
    assert (score.worst_joint, score.blame.joint, score.blame.reason) == ("LeftFoot", "Hips", "wrap")
