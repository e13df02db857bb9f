"""ASF and AMC, against Acclaim's own formula worked with SciPy."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import mocapstudio
from mocapstudio import MocapError, MocapWarning
from mocapstudio.document.storage import save_document
from mocapstudio.files.opening import open_document
from mocapstudio.problems import reporting_to
from tests.support.acclaim import BONES, CM, amc_text, asf_text, motion


def bone_ends(frame):
    turned, ends = (
        {"root": Rotation.from_euler("xyz", frame["root"][3:], degrees=True)},
        {"root": frame["root"][:3]},
    )
    for name, (parent, along, length, axis, order, dof) in BONES.items():
        own = Rotation.from_euler(order.lower(), [axis["XYZ".index(a)] for a in order], degrees=True)
        turn, start = Rotation.identity(), ends[parent]
        for freedom, value in zip(dof.split(), frame.get(name, ()), strict=True):
            if freedom[0] == "r":
                turn = Rotation.from_euler(freedom[1], value, degrees=True) * turn
            else:
                start = start + (turned[parent] * own).apply(value * np.eye(3)["xyz".index(freedom[1])])
        turned[name] = turned[parent] * own * turn * own.inv()
        ends[name] = start + turned[name].apply(np.multiply(along, length))
    return np.array([ends[name] for name in ("root", "hip", "thigh", "shin", "back")]) * CM


@pytest.fixture
def take(tmp_path):
    (tmp_path / "07.asf").write_text(asf_text())
    (file := tmp_path / "07_01.amc").write_text(amc_text(motion()))
    return file


def ends_of(clip):
    return clip.positions()[
        :, list(map(clip.skeleton.index, ("root", "thigh", "shin", "shin_End", "back_End")))
    ]


def test_bones_end_where_the_formula_puts_them(take):
    clip = mocapstudio.load(take)
    np.testing.assert_allclose(ends_of(clip), list(map(bone_ends, motion())), atol=1e-9)
    assert clip.frame_time == 1 / 120
    assert mocapstudio.compare(take, every=2).unit == "cm"


def test_a_unit_meant_for_other_files_does_not_scale_it(take):
    plain, with_unit = (mocapstudio.trace(take, unit=unit).positions() for unit in (None, "cmu"))
    assert np.array_equal(plain, with_unit)


def test_the_channels_are_the_files_own_angles(take):
    clip = mocapstudio.load(take)
    shin = [c for c, (node, _) in enumerate(clip.skeleton.columns) if clip.skeleton.names[node] == "shin"]
    assert clip.coordinates[:, shin].tolist() == [frame["shin"].tolist() for frame in motion()]


def test_as_bvh_it_has_the_same_positions_and_stands_at_rest_as_the_asf_does(take, cli):
    outcome = cli("convert", take, out := take.with_suffix(".bvh"))
    assert "BVH cannot hold" in outcome.err
    np.testing.assert_allclose(
        ends_of(written := mocapstudio.load(out)), list(map(bone_ends, motion())), atol=1e-6
    )
    assert written.skeleton.offsets[written.skeleton.index("shin")] == pytest.approx([0, -7 * CM, 0])


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text.replace(" ", "\t").replace("\n", " \n\n"),
        lambda text: text.replace(".", ","),
        lambda text: text.replace("shin", "SHIN").rstrip(),
        lambda text: text.replace("\nback", " # note\n# more\nback"),
    ],
)
def test_as_people_save_it(take, change):
    take.write_bytes(change(amc_text(motion())).encode())
    np.testing.assert_allclose(ends_of(mocapstudio.load(take)), list(map(bone_ends, motion())), atol=1e-9)


def test_radians_a_stated_rate_and_bones_that_hold_their_last_values(take):
    frames = motion()
    frames[2]["shin"] = frames[1]["shin"]
    scales = {"root": [1, 1, 1, *[np.pi / 180] * 3], "back": [np.pi / 180] * 2 + [1]}
    sparse = [{name: values * scales.get(name, np.pi / 180) for name, values in f.items()} for f in frames]
    del sparse[2]["shin"]
    take.write_text(amc_text(sparse, ":SAMPLES-PER-SECOND 30\n:RADIANS\n"))
    np.testing.assert_allclose(
        ends_of(clip := mocapstudio.load(take)), list(map(bone_ends, frames)), atol=1e-9
    )
    assert clip.frame_time == 1 / 30


@pytest.mark.parametrize("cut", [12, 30, 45])
def test_a_file_cut_short_keeps_its_whole_frames(take, cut):
    take.write_text(amc_text(motion())[:-cut])
    with pytest.warns(MocapWarning, match="cut short.*3 whole frames"):
        np.testing.assert_allclose(ends_of(mocapstudio.load(take)), list(map(bone_ends, motion()[:3])))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("\nshin", "\nshim", r"line 6: 07.asf has no bone 'shim' \(did you mean 'shin'"),
        ("\nshin", "\nshin 1", "line 6: bone 'shin' has 2 values, and 07.asf gives it 1"),
        ("\nback", "\nshin 1\nback", "line 7: bone 'shin' comes twice"),
        ("\nshin", "\nshin nan\n#", "line 6: 'nan' is not a usable number"),
        ("\nshin", "\n#", "line 3: this frame has no line for bone 'shin'"),
    ],
)
def test_a_bad_frame_is_named(take, old, new, cause):
    take.write_text(amc_text(motion()).replace(old, new, 1))
    with pytest.raises(MocapError, match=cause):
        mocapstudio.load(take)


def test_a_fault_in_a_later_frame_is_named_too(take):
    before, _, after = amc_text(motion()).rpartition("\nshin ")
    for new, cause in {
        "\nshin x": "line 21: 'x.*' is not a usable",
        "\nshin 1 ": "line 21: bone 'shin' has 2",
    }.items():
        take.write_text(before + new + after)
        with pytest.raises(MocapError, match=cause):
            mocapstudio.load(take)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (" thigh shin", " thigh shin hip", "second parent"),
        (" thigh shin", "", "does not join bone 'shin'"),
        ("length 7", "length seven", "length needs a number, not 'seven'"),
        ("length 0.45", "length 0", "above zero"),
        ("dof rx\n", "dof rq\n", "'rq' is no list"),
    ],
)
def test_a_bad_skeleton_is_named(take, old, new, cause):
    take.with_name("07.asf").write_text(asf_text().replace(old, new))
    with pytest.raises(MocapError, match=f"07.asf, line .*{cause}"):
        mocapstudio.load(take)


def test_another_subjects_skeleton_is_never_taken(take):
    other = take.with_name("07.asf").rename(take.with_name("08.asf"))
    with pytest.raises(MocapError, match=r"07\.asf is not beside it"):
        mocapstudio.load(take)
    assert mocapstudio.load(take, skeleton=other).frame_count == 4


def test_a_skeleton_of_another_name_is_found_only_if_alone(take):
    take = take.rename(take.with_name("walk.amc"))
    assert mocapstudio.load(take).frame_count == 4
    take.with_name("other.asf").write_text(asf_text())
    with pytest.raises(MocapError, match="several"):
        mocapstudio.load(take)


@pytest.mark.usefixtures("no_plots")
def test_evaluate_notices_a_changed_skeleton(take, tmp_path):
    def error():
        run = mocapstudio.evaluate(take.parent, tmp_path / "results", methods="quat-slerp", every=[2], jobs=1)
        return next(iter(run))["mean"]

    before = error()
    take.with_name("07.asf").write_text(asf_text().replace("length 7", "length 70"))
    assert error() > 1.1 * before


def test_a_document_notices_a_changed_skeleton(take):
    save_document(open_document(take), saved := take.with_suffix(".mocap.json"))
    assert mocapstudio.load(saved).frame_count == 4
    take.with_name("07.asf").write_text(asf_text().replace("length 7", "length 70"))
    with pytest.warns(MocapWarning, match=r"07\.asf has changed"):
        mocapstudio.load(saved)


def test_the_skeleton_travels_to_a_worker_that_shares_no_files(take, tmp_path_factory):
    from mocapstudio.document.capture import Reading
    from mocapstudio.parallel.transfer import InputFile

    elsewhere = take.with_name("07.asf").rename(tmp_path_factory.mktemp("other") / "mine.asf")
    packed = InputFile.packed(take, reading := Reading(skeleton=elsewhere))
    elsewhere.unlink()
    with packed.opened() as copy:
        np.testing.assert_allclose(ends_of(reading.clip(copy)), list(map(bone_ends, motion())))


@pytest.mark.parametrize("keyword", ["limits", "bodymass"])
def test_limits_that_are_left_out_are_told_of(take, keyword):
    take.with_name("07.asf").write_text(asf_text().replace("limits", keyword))
    told = []
    with reporting_to(lambda _, message: told.append(message)):
        mocapstudio.load(take)
    assert sum("limits are not applied" in message for message in told) == (keyword == "limits")
