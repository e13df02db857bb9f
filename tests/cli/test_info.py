import json

import pytest

import mocapstudio
from mocapstudio import Clip
from mocapstudio.model.channels import Channel
from mocapstudio.model.reshaping import scaled, turned_up
from mocapstudio.model.units import CENTIMETRES, guess_unit
from mocapstudio.model.up_axis import guess_up_axis
from tests.support.bvh_text import HIERARCHY, bvh_text, chain_text, written
from tests.support.clips import random_clip
from tests.support.rigs import tipped

CHECKS = ["t_pose", "glitches", "jumps", "euler_flips", "frozen_channels", "duplicate_frames"]
CLEAN = random_clip(7, frames=80)
WALK = mocapstudio.load(mocapstudio.sample_path("walk"))


def column(joint, channel):
    return CLEAN.skeleton.column_of[CLEAN.skeleton.index(joint), Channel(channel)]


@pytest.fixture
def findings(cli, tmp_path):
    """The checks that find something in the clean clip's skeleton with these values."""

    def run(values, *flags):
        mocapstudio.save(Clip.from_coordinates(CLEAN.skeleton, CLEAN.frame_time, values), tmp_path / "a.bvh")
        facts = json.loads(cli("info", tmp_path / "a.bvh", "--json", *flags).out)
        run.words = " ".join(cli("info", tmp_path / "a.bvh", *flags).out.split())
        return {check: facts[check] for check in CHECKS if facts[check]}

    return run


@pytest.fixture
def values():
    return CLEAN.coordinates.copy()


def test_the_tree_frames_rate_and_size(cli, tmp_path):
    path = written(tmp_path, bvh_text().replace("Arm", "[bold]Arm"))
    facts = json.loads(cli("info", path, "--json", "--unit", "mm").out)
    assert [facts[key] for key in ("nodes", "joints", "frames", "frame_time", "fps")] == [3, 2, 3, 0.04, 25]
    assert facts["size"] == pytest.approx([0.2, 0.3, 0])
    assert [(node["name"], node["parent"]) for node in facts["tree"]][1:] == [
        ("[bold]Arm", 0),
        ("[bold]Arm_End", 1),
    ]
    words = cli("info", path).out
    assert "3 frames at 25 fps" in words and "2 × 3 × 0 file units" in words
    assert "Hips  (position XYZ, rotation ZXY)\n└─ [bold]Arm  (rotation ZXY)\n   └─ [bold]Arm_End\n" in words


def test_warnings_and_errors_stay_out_of_the_json(cli, tmp_path):
    done = cli("info", written(tmp_path, bvh_text(frames=9)), "--json")
    assert (done.code, json.loads(done.out)["frames"]) == (0, 3) and "warning:" in done.err
    done = cli("info", written(tmp_path, ""), "--json")
    assert (done.code, done.out) == (1, "") and "empty" in done.err


def test_a_skeleton_alone_is_described(cli, tmp_path):
    facts = json.loads(cli("info", path := written(tmp_path, HIERARCHY), "--json").out)
    assert (facts["nodes"], facts["frames"], facts["frame_time"]) == (3, 0, None)
    assert "motion    none" in cli("info", path).out


@pytest.mark.parametrize("speed", [1, 4])
def test_smooth_motion_has_no_findings_even_when_fast(findings, values, speed):
    assert findings(values[::speed]) == {}


def test_an_added_t_pose_is_not_also_a_jump_or_a_flip(findings, values):
    values[1:, 3:] += 360
    values[0] = 0
    assert findings(values) == {"t_pose": True} and "added T-pose frame 0" in findings.words


@pytest.mark.parametrize("frame", [1, 40, 78])
@pytest.mark.parametrize("degrees", [25, 90, 179])
def test_a_one_frame_glitch_is_found_with_its_joint_frame_and_size(findings, values, frame, degrees):
    values[frame, column("joint2", "Xrotation")] += degrees
    glitch = {"joint": "joint2", "frame": frame, "part": "rotation", "size": pytest.approx(degrees, abs=4)}
    assert findings(values) == {"glitches": [glitch]} and f"joint2 on frame {frame}," in findings.words


def test_a_glitch_of_position_is_given_in_the_unit_asked_for(findings, values):
    values[30, column("joint0", "Yposition")] += 5
    glitch = {"joint": "joint0", "frame": 30, "part": "position", "size": pytest.approx(500, abs=5)}
    assert findings(values, "--unit", "m") == {"glitches": [glitch]}


@pytest.mark.parametrize("frame", [50, 79])
def test_a_step_that_does_not_come_back_is_a_jump(findings, values, frame):
    values[frame:, column("joint3", "Zrotation")] += 70
    jump = {"joint": "joint3", "frame": frame, "part": "rotation", "size": pytest.approx(70, abs=6)}
    assert findings(values) == {"jumps": [jump]}


def test_flips_and_wraps_change_the_angles_and_are_not_glitches(findings, values):
    values[20:, column("joint1", "Yrotation")] -= 360
    values[60:, 3:6] = values[60:, 3:6] * [1, -1, 1] + 180
    flips = [
        {"joint": "joint1", "frame": 20, "kind": "wrap"},
        {"joint": "joint0", "frame": 60, "kind": "flip"},
    ]
    assert findings(values) == {"euler_flips": flips} and "joint0 flips on frame 60" in findings.words


def test_frozen_channels_whether_always_or_for_a_while(findings, values):
    values[:, column("joint1", "Xrotation")] = 0
    values[30:50, stuck] = values[30, stuck := column("joint4", "Yrotation")]
    assert findings(values)["frozen_channels"] == [
        {"joint": "joint1", "channel": "Xrotation", "start": 0, "end": 79},
        {"joint": "joint4", "channel": "Yrotation", "start": 30, "end": 49},
    ]
    assert "joint4 Yrotation on frames 30 to 49" in findings.words


def test_duplicate_frames_are_not_also_frozen_channels(findings, values):
    frames = [*range(10), 9, *range(10, 50), *[49] * 30]
    assert findings(values[frames]) == {"duplicate_frames": [10, *range(51, 81)]}
    assert "frames 10, 51 to 80" in findings.words


@pytest.mark.parametrize("unit", CENTIMETRES)
def test_the_unit_of_an_adult_is_guessed(unit):
    assert guess_unit(scaled(WALK, 1 / CENTIMETRES[unit])).name == unit


@pytest.mark.parametrize("sample", ["walk", "cartwheel"])
@pytest.mark.parametrize("axis", "XYZ")
def test_the_up_axis_is_guessed(sample, axis):
    assert guess_up_axis(turned_up(mocapstudio.load(mocapstudio.sample_path(sample)), "Y", axis)) == axis


def test_standing_on_another_floor_is_told_from_lying_down_and_from_swimming(tmp_path):
    assert guess_up_axis(tipped(WALK, [90, 0, 0])) == "Z"
    prone = tipped(Clip.at_rest(WALK.skeleton), [90, 0, 0], [0, 0, 60])
    lift = -prone.positions()[..., 1].min()
    assert guess_up_axis(tipped(prone, [0, 0, 0], [0, lift, 0])) == "Y"
    assert guess_up_axis(tipped(prone, [0, 0, 0], [0, 150, 0])) == "Y"
    assert guess_up_axis(turned_up(mocapstudio.load(written(tmp_path, chain_text(5, 1))), "Y", "X")) == "Y"
