import json
import struct
import tracemalloc

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import mocapstudio
from mocapstudio import MocapError, MocapWarning, load, sample
from tests.support.clips import random_clip
from tests.support.gltf_files import MESHOPT, Builder, character, glb, keyed, turns, vrm_animation
from tests.support.gltf_scene import GltfScene
from tests.support.needs import FOREIGN, foreign_file

ARM = [
    {"name": "a", "children": [1]},
    {"name": "b", "translation": [0, 0.5, 0], "children": [2]},
    {"name": "c", "translation": [0.3, 0, 0.1]},
]
SECONDS = np.array([2, 3, 9, 20, 31]) / 30


def arm(seconds=SECONDS, interpolation="LINEAR", nodes=ARM, layout="plain"):
    rng, targets = (
        np.random.default_rng(0),
        ((0, "translation"), (0, "rotation"), (1, "scale"), (1, "rotation")),
    )
    return Builder(nodes).animate("Swing", [keyed(rng, *t, seconds, interpolation) for t in targets], layout)


def assert_plays_as_specified(path, animation=0, atol=1e-3):
    clip, scene = load(path, animation=f"#{animation}"), GltfScene(path)
    times, nodes = scene.key_times(animation), [joint.id for joint in clip.skeleton.joints]
    seconds = times[0] + np.arange(clip.frame_count) * clip.frame_time
    assert seconds[-1] == pytest.approx(times[-1], abs=1e-4)
    np.testing.assert_allclose(clip.positions(), scene.positions(animation, seconds)[:, nodes], atol=atol)
    return clip


@pytest.mark.parametrize("layout", ["plain", "shared", "strided", "sparse", "meshopt"])
@pytest.mark.parametrize("interpolation", ["LINEAR", "STEP", "CUBICSPLINE"])
def test_keys_play_as_specified_however_they_are_stored(tmp_path, interpolation, layout):
    clip = assert_plays_as_specified(arm(SECONDS, interpolation, layout=layout).write(tmp_path / "a.glb"))
    assert (clip.frame_count, clip.frame_time, clip.origin.unit, clip.skeleton.up) == (30, 1 / 30, "cm", "Y")
    assert [track.times.tolist() for track in clip.origin.keys.tracks] == [[0, 1, 7, 18, 29]] * 4
    np.testing.assert_array_equal(sample(clip.origin.keys).positions(), clip.positions())


@pytest.mark.parametrize("dtype", ["int8", "int16", "uint8", "uint16"])
def test_quantised_rotations(tmp_path, dtype):
    made, values = Builder(ARM), turns(np.random.default_rng(0), SECONDS)
    values = np.abs(values) if dtype[0] == "u" else values
    made.animate(None, [(0, "rotation", SECONDS, made.accessor(values, dtype, normalized=True))])
    clip = assert_plays_as_specified(made.write(tmp_path / "a.gltf"))
    np.testing.assert_allclose(clip.rotations[0, 0], values[0], atol=1.5 / np.iinfo(dtype).max)


@pytest.mark.parametrize("scale", [(0.01,) * 3, (1, 2, 3), (-1, 1, 1), (2, -1, 0.5), (-2, -2, -2), (1, 0, 1)])
@pytest.mark.parametrize("as_matrix", [False, True])
def test_a_scaled_or_mirrored_ancestor_counts_with_or_without_motion(tmp_path, scale, as_matrix):
    turn, matrix = Rotation.from_rotvec([0.3, -2, 1]), np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = turn.as_matrix() * scale, (1, 2, 3)
    parts = {"rotation": turn.as_quat().tolist(), "scale": scale, "translation": [1, 2, 3]}
    nodes = [*ARM, {"children": [0]} | ({"matrix": matrix.T.ravel().tolist()} if as_matrix else parts)]
    clip = assert_plays_as_specified(arm(nodes=nodes).write(tmp_path / "a.glb"))
    assert clip.skeleton.names == ("#3", "a", "b", "c")
    still = load(path := Builder(nodes).write(tmp_path / "still.glb"))
    assert (still.frame_count, still.origin.animations) == (0, ())
    resting = mocapstudio.Clip.at_rest(still.skeleton).positions()
    np.testing.assert_allclose(resting, GltfScene(path).positions(None, [0])[:, [3, 0, 1, 2]], atol=1e-6)


def test_a_character_in_other_units_has_real_lengths_and_no_scale(tmp_path):
    clip = assert_plays_as_specified(path := character().write(tmp_path / "a.glb"), 1)
    assert clip.skeleton.names == ("Armature", *(f"Bone{n}" for n in range(1, 7)), "Sword")
    assert clip.scales is None and clip.origin.keys is None
    np.testing.assert_allclose(clip.skeleton.offsets[2], GltfScene(path).nodes[2]["translation"])
    assert (clip.origin.animations, clip.origin.animation) == (("Walk", "Wave"), "Wave")
    mocapstudio.convert(path, tmp_path / "a.bvh", animation="wave")
    assert "scale" not in (tmp_path / "a.bvh").read_text()
    found = load(tmp_path / "a.bvh")
    order = [found.skeleton.index(name) for name in clip.skeleton.names]
    np.testing.assert_allclose(found.positions()[:, order], clip.positions(), atol=1e-5)


@pytest.mark.parametrize(
    ("seconds", "rate", "frames"),
    [
        (np.arange(50) / 20, 20, 50),
        (np.arange(50) / 12.5, 12.5, 50),
        (np.arange(3000) * 1.001 / 30, 30 / 1.001, 3000),
        (np.arange(100_000) / 120, 120, 100_000),
        (np.arange(1, 900) * 0.0083333, 120, 899),
        (np.round(np.arange(200) / 30, 3), 30, 200),
        (np.round(np.arange(200) / 60, 4), 60, 200),
        (100 + np.arange(40) / 60, 60, 40),
        (np.array([0, 50, 101]) / 30, 30, 102),
        (np.array([0, 7, 18, 60]) / 60, 60, 61),
        (np.array([0, 7, 18, 61]) / 25, 25, 62),
        (np.array([0, 3, 10, 400]) / 144, 144, 401),
        (np.array([0, 1, 2, 4.8, 5.8]) / 24, 120, 30),
        (np.array([0.0, 1, 2]), 24, 49),
        (np.array([0.5]), 30, 1),
    ],
)
def test_the_rate_is_the_grid_that_the_keys_lie_on(tmp_path, seconds, rate, frames):
    made = Builder(ARM).animate(
        None, [(0, "translation", seconds, np.arange(3 * len(seconds)).reshape(-1, 3))]
    )
    clip = load(made.write(tmp_path / "a.glb"))
    assert (1 / clip.frame_time, clip.frame_count) == (pytest.approx(rate, rel=1e-6), frames)
    on_keys = np.rint((seconds - seconds[0]) * rate).astype(int)
    np.testing.assert_array_equal(clip.translations[on_keys, 0, 0], 300 * np.arange(len(seconds)))


def test_keys_on_no_grid_are_sampled_and_fps_chooses_the_rate(tmp_path, caplog):
    seconds = np.cumsum(np.random.default_rng(0).uniform(0.015, 0.018, 80))
    path = arm(seconds).write(tmp_path / "a.glb")
    with caplog.at_level("INFO"):
        clips = [load(path), load(path, fps=100)]
    assert caplog.text.count("lie on no grid") == 1
    for clip, rate in zip(clips, (60, 100), strict=True):
        times = np.float32(seconds[0]) + np.arange(clip.frame_count) * clip.frame_time
        assert 1 / clip.frame_time == pytest.approx(rate, abs=1) and times[-2] < seconds[-1] <= times[-1]
        np.testing.assert_allclose(clip.positions(), GltfScene(path).positions(0, times), atol=1e-3)


def test_two_keys_at_one_time_are_a_jump(tmp_path):
    channel = 0, "translation", np.array([0, 2, 2, 2, 3]) / 30, np.outer([0, 1, 9, 5, 6], [1, 0, 0])
    clip = load(Builder(ARM).animate(None, [channel]).write(tmp_path / "a.glb"))
    np.testing.assert_allclose(clip.translations[:, 0, 0], [0, 50, 500, 600], atol=1e-3)


def test_names_are_made_unique_and_only_joints_are_joints(tmp_path):
    nodes = [{"name": "x", "children": [1, 2]}, {"name": "x"}, {"name": ""}, {"name": "Eye", "camera": 0}]
    assert load(Builder(nodes).write(tmp_path / "a.glb")).skeleton.names == ("x", "x_2", "#2")
    clip = assert_plays_as_specified(vrm_animation().write(tmp_path / "a.vrma"))
    assert clip.skeleton.names == ("hips", "head") and clip.origin.animations == ("#0",)


def test_an_animation_of_morphs_alone_is_the_rest_pose_for_as_long(tmp_path, caplog):
    made = character(names=()).animate("Smile", [(7, "weights", np.arange(25) / 24, np.linspace(0, 1, 25))])
    with caplog.at_level("INFO"):
        assert assert_plays_as_specified(made.write(tmp_path / "a.glb")).frame_count == 25
    assert "'Smile' moves no joint" in caplog.text


def test_a_channel_may_point_at_its_node(tmp_path):
    plain = load((made := arm()).write(tmp_path / "a.glb"))
    for channel in made.json["animations"][0]["channels"]:
        pointer = {"pointer": "/nodes/{node}/{path}".format(**channel["target"])}
        channel["target"] = {"path": "pointer", "extensions": {"KHR_animation_pointer": pointer}}
    np.testing.assert_array_equal(load(made.write(tmp_path / "a.glb")).positions(), plain.positions())


def test_a_sheared_matrix_is_warned_of(tmp_path):
    with pytest.warns(MocapWarning, match="node 0 has a shear"):
        load(
            Builder([{"matrix": [1, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]}]).write(tmp_path / "a.glb")
        )


def test_outside_buffers_come_from_its_own_folder_alone_and_textures_are_not_needed(tmp_path):
    (folder := tmp_path / "in").joinpath("data").mkdir(parents=True)
    path = character(texture="gone.png").write(folder / "a.gltf", outside="data/zß 1.bin")
    assert assert_plays_as_specified(path).origin.files == (folder / "data/zß 1.bin",)
    (outside := tmp_path / "b.bin").write_bytes((folder / "data/zß 1.bin").read_bytes())
    (folder / "link.bin").symlink_to(outside)
    document = json.loads(path.read_text())
    for uri in (
        "../b.bin",
        "%2E%2E/b.bin",
        "data/..\\..\\b.bin",
        str(outside),
        outside.as_uri(),
        "link.bin",
        "c.bin",
    ):
        document["buffers"][0]["uri"] = uri
        path.write_text(json.dumps(document))
        with pytest.raises(
            MocapError, match="is missing" if uri == "c.bin" else "not in the file's own folder"
        ):
            load(path, animation="Walk")


def edited(*path, to):
    def edit(made):
        holder = made.json
        for key in path[:-1]:
            holder = holder[key]
        holder[path[-1]] = to

    return edit


def with_channel(*channel):
    return lambda made: made.json.update(animations=[]) or made.animate(None, [channel])


def all_zeros(made):
    made.json["accessors"][0] = {"componentType": 5126, "count": 2**40, "type": "SCALAR"}


def expanding(made):
    packed = {"buffer": 0, "byteLength": 20, "byteStride": 4, "count": 2**31, "mode": "ATTRIBUTES"}
    made.json["bufferViews"][0]["extensions"] = {MESHOPT: packed}


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (edited("asset", "version", to="1.0"), "version '1.0', and only version 2"),
        (edited("nodes", 2, "children", to=[0]), "circle of parents"),
        (edited("nodes", 0, "children", to=[1, 2]), "node 2 has two parents"),
        (edited("nodes", 0, "children", to=[7]), "refers to node 7, but has only 3"),
        (edited("nodes", 0, "rotation", to=[0, 1]), r"not valid: .* at `nodes\[0\].rotation`"),
        (edited("nodes", to=[{"children": [n + 1]} for n in range(10_000)] + [{}]), "10,001 nodes"),
        (
            edited("accessors", 1, "count", to=4),
            "translation keys of 'a' have 4 values, and their times need 5",
        ),
        (edited("accessors", 1, "type", to="VEC4"), "must be VEC3 numbers"),
        (edited("accessors", 1, "byteOffset", to=4), "accessor 1 does not fit"),
        (edited("bufferViews", 1, "byteOffset", to=9000), "buffer 0 is cut short"),
        (
            edited("animations", 0, "samplers", 0, "interpolation", to="SMOOTH"),
            "unknown interpolation 'SMOOTH'",
        ),
        (with_channel(0, "scale", [1, 0], np.ones((2, 3))), "go backwards"),
        (with_channel(0, "rotation", [0], [[0, np.nan, 0, 1]]), "rotation keys of 'a' hold NaN"),
        (with_channel(0, "rotation", [0], np.zeros((1, 4))), "quaternion of zeros"),
        (with_channel(0, "scale", [0, 1e8], np.ones((2, 3))), "exceed the limit of 5,000,000"),
        (all_zeros, "the limit for a file of its size"),
        (expanding, "the limit for a file of its size"),
    ],
)
def test_a_damaged_file_is_refused_with_its_cause_before_memory_is_taken(tmp_path, damage, cause):
    load((made := arm()).write(tmp_path / "a.glb"))
    damage(made)
    path = made.write(tmp_path / "a.glb")
    tracemalloc.start()
    try:
        with pytest.raises(MocapError, match=rf"a\.glb: .*{cause}"):
            load(path)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"HIERARCHY\nROOT a\n{", "a BVH file"),
        (b'{"format": 1}', "JSON, but not glTF"),
        (b'{"asset": {},\n"nodes": [,]}', "line 2: this is not valid JSON"),
        (b'{"asset": {"version": "2.0"}}', "no nodes"),
        (b'{"asset": ' + b"[" * 100_000, "nested too deeply"),
        (glb(b'{"asset": {}}', bytes(64))[:-9], "cut short"),
        (b"glTF" + struct.pack("<4I", 1, 20, 0, 0), "version 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_gltf_is_named(tmp_path, content, cause):
    (tmp_path / "a.gltf").write_bytes(content)
    with pytest.raises(MocapError, match=cause):
        load(tmp_path / "a.gltf")


WRITERS = {
    "dense": lambda clip, path: mocapstudio.convert(clip, path, unit="cm"),
    "every 8": lambda clip, path: mocapstudio.convert(clip, path, unit="cm", every=8, method="quat-slerp"),
    "linear": lambda clip, path: mocapstudio.reduce(clip, "1cm", unit="cm", output=path),
    "cubic": lambda clip, path: mocapstudio.reduce(clip, "1cm", unit="cm", output=path, curve="cubic"),
    "web": lambda clip, path: mocapstudio.reduce(clip, "1cm", unit="cm", output=path, player="web"),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_our_own_files_come_back_whole(tmp_path, writer):
    clip = load(mocapstudio.sample_path("walk")).at(slice(65))
    WRITERS[writer](clip, path := tmp_path / "a.glb")
    found = assert_plays_as_specified(path, atol=0.02 if writer == "web" else 1e-3)
    assert (found.frame_time, found.frame_count) == (pytest.approx(clip.frame_time, rel=1e-12), 65)
    facts = [[(j.name, j.parent, j.is_end_site) for j in c.skeleton.joints] for c in (clip, found)]
    assert facts[0] == facts[1] and (found.origin.keys is None) == (writer == "dense")
    within = 1e-3 if writer in ("dense", "every 8") else 1.0
    assert np.linalg.norm(found.positions() - clip.positions(), axis=-1)[::8].max() <= within


@pytest.mark.parametrize("seed", range(4))
def test_any_skeleton_survives_the_round_trip(tmp_path, seed):
    clip = random_clip(seed, any_layout=True, degrees=300)
    mocapstudio.save(clip, tmp_path / "a.gltf", unit="cm")
    found = load(tmp_path / "a.gltf")
    assert found.skeleton.names == clip.skeleton.names
    np.testing.assert_allclose(found.positions(), clip.positions(), atol=1e-3)


@pytest.mark.parametrize("interpolation", ["LINEAR", "STEP", "CUBICSPLINE"])
def test_converting_keeps_sparse_keys_unless_the_clip_is_changed(tmp_path, interpolation):
    clip = load(arm(interpolation=interpolation).write(tmp_path / "a.glb"))
    for motion, expected in ((clip, (interpolation, 5)), (clip.at(np.arange(30)[::-1]), ("LINEAR", 30))):
        mocapstudio.convert(motion, tmp_path / "b.glb")
        channels = GltfScene(tmp_path / "b.glb").channels(0).values()
        assert {(kind, len(times)) for kind, times, _ in channels} == {expected}
        np.testing.assert_allclose(load(tmp_path / "b.glb").positions(), motion.positions(), atol=1e-3)


@pytest.mark.parametrize(
    "name",
    ["Animation_SamplerType_02.gltf", "Fox.glb", "cesium_man.gltf", "interpolation_test.gltf", "test.vrma"],
)
def test_real_files(name):
    path, expected = foreign_file(f"gltf/{name}"), FOREIGN[f"gltf/{name}"]
    clip = load(path, animation=expected["animation"])
    assert clip.origin.animations == tuple(each or "#0" for each in expected["animations"])
    assert (clip.frame_count - 1) * clip.frame_time == pytest.approx(expected["seconds"], abs=1e-5)
    for probe in filter(None, (expected["probe"], expected.get("between_keys"))):
        positions = clip.positions()[round(probe["seconds"] / clip.frame_time)]
        for joint, position in probe["positions_cm"].items():
            assert np.linalg.norm(positions[clip.skeleton.index(joint)] - position) < 0.01
    for index in range(len(expected["animations"])):
        assert_plays_as_specified(path, index, atol=0.01)
