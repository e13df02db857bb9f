"""Rotations in arrays and tables, made by SciPy, and SMPL's layouts."""

import io
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation

import mocapstudio
from mocapstudio import MocapError, MocapWarning

WALK = mocapstudio.sample_path("walk")
LAYOUTS = {
    "xyzw": Rotation.as_quat,
    "wxyz": lambda r: r.as_quat()[:, [3, 0, 1, 2]],
    "matrix": Rotation.as_matrix,
    "6d": lambda r: np.hstack([r.as_matrix()[:, :, 0], r.as_matrix()[:, :, 1]]),
    "6d-rows": lambda r: r.as_matrix()[:, :2].reshape(-1, 6),
    "6d-pairs": lambda r: r.as_matrix()[:, :, :2].reshape(-1, 6),
    "axis-angle": Rotation.as_rotvec,
    "euler-YZX": lambda r: r.as_euler("YZX", degrees=True),
    "euler-xzy-extrinsic-radians": lambda r: r.as_euler("xzy"),
}


@pytest.fixture(scope="module")
def walk():
    return mocapstudio.load(WALK).at(slice(5, 12))


def joints_of(clip):
    return [node for node, joint in enumerate(clip.skeleton.joints) if not joint.is_end_site]


def rotations_of(clip, layout):
    values = LAYOUTS[layout](Rotation.from_quat(clip.rotations[:, joints_of(clip)].reshape(-1, 4)))
    return values.reshape(clip.frame_count, -1, *values.shape[1:])


def assert_same(made, clip):
    np.testing.assert_allclose(made.positions(), clip.positions(), atol=1e-6)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_by_each_way_in(walk, layout, tmp_path):
    values, root = rotations_of(walk, layout), walk.translations[:, 0]
    assert_same(mocapstudio.from_arrays(values, walk, fps=60, layout=layout, translations=root), walk)
    batch = mocapstudio.from_arrays(values[None], WALK, fps=60, layout=layout, translations=root[None])
    assert_same(batch, walk)
    np.savez_compressed(tmp_path / "a.npz", local_rotations=values, root_pos=root, fps=25)
    np.save(tmp_path / "a.npy", rows := np.hstack([root, values.reshape(len(root), -1)]))
    np.savetxt(tmp_path / "plain.csv", rows, delimiter=",")
    np.savetxt(tmp_path / "spaced.csv", rows, header="made by a model")
    pd.DataFrame(rows).to_csv(tmp_path / "pandas.csv")
    pd.DataFrame(rows).to_csv(tmp_path / "no_index.csv", index=False, sep=";", decimal=",")
    for file in tmp_path.iterdir():
        made = mocapstudio.load(file, skeleton=WALK, layout=layout, fps=None if file.suffix == ".npz" else 25)
        assert_same(made, walk)
        assert made.frame_time == 1 / 25


@pytest.mark.parametrize(
    ("layout", "choices"), [("wxyz", "xyzw or wxyz"), ("6d", "6d-rows"), ("axis-angle", "euler")]
)
def test_an_ambiguous_layout_is_asked_for(walk, layout, choices, tmp_path, cli):
    np.savez(
        file := tmp_path / "a.npz",
        rotations=rotations_of(walk, layout),
        translations=walk.translations[:, 0],
        fps=30,
    )
    outcome = cli("convert", file, tmp_path / "a.bvh", "--skeleton", WALK)
    assert outcome.code == 1 and "--layout" in outcome.err and choices in outcome.err
    assert cli("convert", file, tmp_path / "a.bvh", "--skeleton", WALK, "--layout", layout).code == 0
    assert_same(mocapstudio.load(tmp_path / "a.bvh"), walk)


def test_a_shape_or_a_key_may_say_it_all(walk, tmp_path):
    rest = {"trans": walk.translations[:, 0], "fps": 30}
    np.savez(tmp_path / "a.npz", rotations=rotations_of(walk, "matrix"), **rest)
    np.savez(tmp_path / "b.npz", quats_wxyz=rotations_of(walk, "wxyz"), **rest)
    names = np.array(walk.skeleton.names)[joints_of(walk)]
    np.savez(tmp_path / "c.npz", rotvecs=rotations_of(walk, "axis-angle")[:, ::-1], names=names[::-1], **rest)
    for file in tmp_path.iterdir():
        assert_same(mocapstudio.load(file, skeleton=WALK), walk)


def test_arrays_may_bring_their_own_tree(walk, tmp_path):
    tree = {"parents": walk.skeleton.parents, "offsets": walk.skeleton.offsets}
    np.savez(
        tmp_path / "a.npz", rotations=walk.rotations, translations=walk.translations, frame_time=0.04, **tree
    )
    assert_same(mocapstudio.load(tmp_path / "a.npz", layout="xyzw"), walk)


def test_headings_name_joints_and_components_in_any_order(walk, tmp_path):
    names, time = walk.skeleton.names, {"Time (s)": np.round(np.arange(7) / 30, 4)}
    by_quaternion = {
        f"{names[n]}_q{a}": walk.rotations[:, n, "xyzw".index(a)]
        for n in joints_of(walk)[::-1]
        for a in "wxyz"
    }
    by_quaternion |= {f"{names[0]}.pos.{a}": walk.translations[:, 0, n] for n, a in enumerate("xyz")}
    by_channel = {f"{names[n]}_{c}": walk.coordinates[:, i] for i, (n, c) in enumerate(walk.skeleton.columns)}
    for columns in (by_quaternion, dict(reversed(by_channel.items()))):
        (file := tmp_path / "a.csv").write_text("Take 3\n\n" + pd.DataFrame(time | columns).to_csv())
        assert_same(made := mocapstudio.load(file, skeleton=WALK), walk)
        assert made.frame_time == 1 / 30


def test_a_spreadsheets_units_row_notes_and_broken_cells(walk, tmp_path):
    skeleton, file = walk.skeleton, tmp_path / "a.csv"
    columns = {
        f"{skeleton.names[n]} {c}": (c.turns, walk.coordinates[:, i])
        for i, (n, c) in enumerate(skeleton.columns)
    }
    table = pd.DataFrame(
        {"time": np.arange(7) * 40} | {k: np.radians(v) if turns else v for k, (turns, v) in columns.items()}
    )
    header, *rows = table.assign(note="fine").to_csv(index=False).splitlines()
    units = ",".join(["ms", *("rad" if turns else "cm" for turns, _ in columns.values()), ""])
    file.write_text("\n".join([header, units, *rows]))
    assert_same(made := mocapstudio.load(file, skeleton=WALK), walk)
    assert made.frame_time == 1 / 25
    for broken in ("#REF!", "#N/A", ""):
        file.write_text("\n".join([header, units, broken + rows[0][1:], *rows[1:]]))
        with pytest.raises(MocapError, match=r"line 3: .*column 'time"):
            mocapstudio.load(file, skeleton=WALK)


def test_headings_are_believed_over_their_order(walk, tmp_path):
    names, file = walk.skeleton.names, tmp_path / "a.csv"
    root = {f"rig:Hips.{axis}": walk.translations[:, 0, n] for n, axis in enumerate("xyz")}
    turns = {
        f"rig:{names[n]}.q{a}": walk.rotations[:, n, "xyzw".index(a)] for n in joints_of(walk) for a in "wxyz"
    }
    pd.DataFrame(dict(sorted((root | turns).items()))).to_csv(file, index=False)
    assert_same(mocapstudio.load(file, skeleton=WALK, layout="xyzw", fps=60), walk)
    world = {
        f"{names[n]}.pos.{a}": walk.positions()[:, n, i] for n in joints_of(walk) for i, a in enumerate("xyz")
    }
    pd.DataFrame(world | turns).to_csv(file, index=False)
    with pytest.warns(MocapWarning, match="only the root's is used"):
        assert_same(mocapstudio.load(file, skeleton=WALK, fps=60), walk)
    pd.DataFrame({"frame": [0, 1, 2, 5, 6, 7, 8], "timestamp": 17 * np.arange(7)} | root | turns).to_csv(file)
    with (
        pytest.warns(MocapWarning, match="frame 5 follows frame 2"),
        pytest.raises(MocapError, match="as seconds"),
    ):
        mocapstudio.load(file, skeleton=WALK)


@pytest.mark.filterwarnings("ignore:.*generic adult")
@pytest.mark.parametrize(("tilt", "up"), [(np.pi / 2, "Z"), (0, None)])
def test_amass_has_z_up_unless_its_keys_are_only_borrowed(tilt, up, tmp_path):
    poses = np.zeros((1, 4, 156))
    poses[..., 0] = tilt
    np.savez(tmp_path / "a.npz", Poses=poses, Trans=np.full((4, 3), 1.1), mocap_framerate=120)
    assert mocapstudio.load(tmp_path / "a.npz", layout="axis-angle").skeleton.up == up


def test_our_own_keys_and_traces(tmp_path):
    for curve in ("linear", "smooth", "cubic"):
        keys = mocapstudio.reduce(
            WALK, 1.0, curve=curve, start=3, end=40, output=tmp_path / "keys.csv"
        ).animation
        with pytest.warns(MocapWarning, match="in the unit of walk.bvh"):
            assert_same(
                made := mocapstudio.load(tmp_path / "keys.csv", skeleton=WALK), mocapstudio.sample(keys)
            )
        assert made.frame_time == pytest.approx(keys.frame_time)
    traced = mocapstudio.trace(WALK, tmp_path / "t.csv", methods="original,quat-slerp", every=9, end=30)
    again = mocapstudio.load(tmp_path / "t.csv", animation="quat-slerp")
    np.testing.assert_allclose(again.positions(), traced.positions("quat-slerp"), atol=1e-6)


def test_arrays_serve_as_a_prediction_on_the_clips_own_skeleton(tmp_path):
    made = mocapstudio.interpolate(mocapstudio.load(WALK), "quat-cubic", every=8)
    np.savez(
        tmp_path / "net.npz",
        poses_wxyz=rotations_of(made, "wxyz"),
        root=made.translations[:, 0],
        fps=1 / made.frame_time,
    )
    scores = mocapstudio.compare(WALK, "quat-cubic", every=8, predictions=tmp_path / "net.npz").methods
    assert scores["net"].position_mean == pytest.approx(scores["quat-cubic"].position_mean)


def test_doubtful_numbers_are_told(walk):
    root = walk.translations[:, 0]
    with pytest.warns(MocapWarning, match="look like radians"):
        mocapstudio.from_arrays(
            rotations_of(walk, "axis-angle"), walk, fps=30, layout="euler-ZXY", translations=root
        )
    with pytest.warns(MocapWarning, match="skeleton's unit"):
        mocapstudio.from_arrays(rotations_of(walk, "matrix"), walk, fps=30, translations=root / 100)
    with pytest.raises(MocapError, match="5 joints on its second axis"):
        mocapstudio.from_arrays(np.ones((7, 5, 4)), walk, fps=30, layout="xyzw")
    with pytest.raises(MocapError, match="mirrors"):
        mocapstudio.from_arrays(-rotations_of(walk, "matrix"), walk, fps=30)


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a pickle was loaded",)


def test_no_pickle_is_loaded_and_no_claimed_size_is_trusted(walk, tmp_path):
    np.save(tmp_path / "a.npy", np.array([Trap()], object))
    with pytest.raises(MocapError, match="pickled"):
        mocapstudio.load(tmp_path / "a.npy", skeleton=WALK)
    np.savez(
        tmp_path / "a.npz",
        rotations=rotations_of(walk, "matrix"),
        trans=walk.translations[:, 0],
        fps=30,
        notes=[Trap()],
    )
    assert_same(mocapstudio.load(tmp_path / "a.npz", skeleton=WALK), walk)
    np.lib.format.write_array_header_1_0(
        header := io.BytesIO(), {"descr": "<f8", "fortran_order": False, "shape": (10**7, 10**4, 4)}
    )
    with zipfile.ZipFile(tmp_path / "b.npz", "w") as archive:
        archive.writestr("rotations.npy", header.getvalue())
    with pytest.raises(MocapError, match="not a whole"):
        mocapstudio.load(tmp_path / "b.npz", skeleton=WALK)


BODY = [-1, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 12, 13, 14, 16, 17, 18, 19]


def smpl_parents(count):
    first = 25 if count == 55 else 22
    hands = [20 + n // 15 if n % 3 == 0 else first + n - 1 for n in range(30)]
    return BODY + {24: [20, 21], 52: hands, 55: [15] * 3 + hands}[count]


def smpl_positions(poses, trans, joints):
    """The model's own rule, in centimetres."""
    turns, places = [], []
    for node, parent in enumerate(smpl_parents(len(joints))):
        own = Rotation.from_rotvec(poses[:, 3 * node : 3 * node + 3])
        turns.append(own if parent < 0 else turns[parent] * own)
        places.append(
            trans + joints[0]
            if parent < 0
            else places[parent] + turns[parent].apply(joints[node] - joints[parent])
        )
    return 100 * np.stack(places, axis=1)


@pytest.mark.parametrize("count", [24, 52, 55])
def test_smpl_on_the_users_body_model(count, tmp_path):
    rng = np.random.default_rng(count)
    model = {
        "v_template": rng.normal(size=(9, 3)),
        "shapedirs": rng.normal(size=(9, 3, 6)),
        "J_regressor": rng.random((count, 9)) / 9,
    }
    np.savez(tmp_path / "model.npz", **model, part2num=[Trap()])
    poses, trans, betas = rng.normal(size=(5, 3 * count)), rng.normal(size=(5, 3)), rng.normal(size=4)
    expected = smpl_positions(
        poses, trans, model["J_regressor"] @ (model["v_template"] + model["shapedirs"][..., :4] @ betas)
    )
    parts = {"global_orient": poses[:, :3], "body_pose": poses[:, 3 : 72 if count == 24 else 66]}
    if count > 24:
        parts |= {"left_hand_pose": poses[:, -90:-45], "right_hand_pose": poses[:, -45:]}
    if count == 55:
        parts |= {"jaw_pose": poses[:, 66:69], "leye_pose": poses[:, 69:72], "reye_pose": poses[:, 72:75]}
    np.savez(
        tmp_path / "amass.npz", poses=poses, trans=trans, betas=betas, gender="male", mocap_framerate=60.0
    )
    np.savez(tmp_path / "parts.npz", **parts, transl=trans, betas=betas[None], mocap_frame_rate=60)
    for name in ("amass.npz", "parts.npz"):
        clip = mocapstudio.load(tmp_path / name, skeleton=tmp_path / "model.npz")
        np.testing.assert_allclose(clip.positions(), expected, atol=1e-8)
        assert clip.frame_time == 1 / 60


def test_smpl_without_a_model_is_a_generic_adult_whose_bvh_then_serves_as_a_skeleton(tmp_path):
    rng = np.random.default_rng(0)
    np.savez(
        file := tmp_path / "a.npz",
        poses=rng.normal(size=(5, 156)),
        trans=rng.normal(size=(5, 3)),
        fps=120,
    )
    with pytest.warns(MocapWarning, match="generic adult"):
        clip = mocapstudio.load(file)
    assert clip.skeleton.parents.tolist() == smpl_parents(52)
    assert 145 < mocapstudio.info(clip).to_dict()["size"][1] < 165  # from the toes to the base of the skull
    mocapstudio.save(clip, tmp_path / "rig.bvh")
    again = mocapstudio.load(file, skeleton=tmp_path / "rig.bvh")
    order = list(map(again.skeleton.index, clip.skeleton.names))
    np.testing.assert_allclose(again.positions()[:, order], clip.positions(), atol=1e-6)
    with pytest.raises(MocapError, match="not SMPL's"):
        mocapstudio.load(file, skeleton=WALK)


def test_a_folder_gives_its_tables_only_when_told_how_to_read_them(walk, tmp_path):
    mocapstudio.save(walk, tmp_path / "rig.bvh")
    mocapstudio.convert(tmp_path / "rig.bvh", tmp_path / "rig.npz")  # made from it, and so no second clip
    np.save(tmp_path / "a.npy", walk.coordinates)

    def reduced(**reading):
        return [Path(row["file"]).name for row in mocapstudio.reduce(tmp_path, 1.0, jobs=1, **reading)]

    assert reduced() == ["rig.bvh"]
    assert reduced(skeleton=tmp_path / "rig.bvh", layout="channels", fps=30) == ["a.npy"]


def test_complex_channels_are_refused(walk, tmp_path):
    mocapstudio.save(walk, file := tmp_path / "a.npz")
    arrays = dict(np.load(file))
    np.savez(file, **arrays | {"channels": arrays["channels"] * 1j})
    with pytest.raises(MocapError, match="do not make a clip"):
        mocapstudio.load(file)
