from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import ConvexHull

from mocapstudio import Animation, Clip, MocapError, Skeleton, key, load, sample
from mocapstudio.formats.gltf.writing import write_gltf
from mocapstudio.model.animation import Curve, Part, Track
from mocapstudio.model.channels import POSITIONS, Channel
from mocapstudio.model.limits import Range
from mocapstudio.model.skeleton import Joint
from tests.support.bvh_text import HIERARCHY, chain_text, written
from tests.support.clips import random_clip, reference_positions
from tests.support.gltf_player import GltfPlayer
from tests.support.readers import assimp_positions, gltf_positions, gltf_triangles, validator_complaints

METRES = 0.02
CLIP = random_clip(1, any_layout=True, degrees=300)
PLAIN = random_clip(2)


def cubic_animation():
    """Uneven keys, with different slopes on either side of each, that start late and end early."""
    rng, times = np.random.default_rng(0), np.array([2.0, 3, 11, 30])
    turn = Track(
        0, Part.ROTATION, times, PLAIN.rotations[::10, 0], Curve("hermite"), rng.normal(0, 0.02, (4, 2, 4))
    )
    move = Track(
        0, Part.TRANSLATION, times, rng.normal(size=(4, 3)), Curve("hermite"), rng.normal(size=(4, 2, 3))
    )
    still = Track(1, Part.ROTATION, np.array([7.0]), PLAIN.rotations[7:8, 1], Curve("slerp"))
    return Animation(PLAIN.skeleton, PLAIN.frame_time, 40, (turn, move, still))


def hinge_animation():
    hinge = Joint(0, "hinge", -1, channels=(Channel.ANGLE,), limits=Range(0, 200))
    track = Track(0, Channel.ANGLE, np.array([0.0, 20]), np.array([[0.0], [400]]), Curve("linear"))
    return Animation(Skeleton((hinge, Joint(1, "tip", 0, (3, 0, 0)))), 0.1, 21, (track,))


def played(motion, path, frames):
    write_gltf(motion, path, METRES)
    return gltf_positions(path, motion.skeleton.names, frames * motion.frame_time) / METRES


@pytest.mark.parametrize("suffix", [".glb", ".gltf", ".GLB"])
def test_a_clip_plays_back_in_metres_from_one_file(tmp_path, suffix):
    found = played(CLIP, tmp_path / f"a{suffix}", np.arange(40))
    np.testing.assert_allclose(found, reference_positions(CLIP), atol=1e-4)
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize(
    ("animation", "keys"),
    [(key(CLIP, keys=[0, 3, 20, 39]), {4}), (cubic_animation(), {4, 2})],
    ids=["slerp", "cubic"],
)
def test_sparse_keys_are_written_as_they_are_and_play_alike_between_frames(tmp_path, animation, keys):
    frames = np.arange(0, 39.1, 0.25)
    found = played(animation, path := tmp_path / "a.glb", frames)
    np.testing.assert_allclose(found, sample(animation, frames).positions(), atol=1e-4)
    player = GltfPlayer(path)
    assert {len(times) for _, times, _ in player.samplers.values()} == keys
    assert len({sampler["input"] for sampler in player.document["animations"][0]["samplers"]}) == len(keys)
    assert player.duration == pytest.approx(39 / 30)


@pytest.mark.parametrize(
    "animation", [key(CLIP, "euler-cardinal"), key(CLIP, "quat-rational"), hinge_animation()], ids=str
)
def test_what_gltf_cannot_play_is_baked(tmp_path, animation):
    found = played(animation, tmp_path / "a.glb", np.arange(animation.frame_count))
    np.testing.assert_allclose(found, sample(animation).positions(), atol=1e-4)


def test_neighbouring_quaternions_never_have_opposite_signs(tmp_path):
    assert ((CLIP.rotations[1:] * CLIP.rotations[:-1]).sum(axis=-1) < 0).any()
    write_gltf(CLIP, path := tmp_path / "a.glb", METRES)
    turns = [keys for (_, part), (_, _, keys) in GltfPlayer(path).samplers.items() if part == "rotation"]
    assert turns and all(((keys[1:] * keys[:-1]).sum(axis=1) > 0).all() for keys in turns)


def test_a_still_clip_lasts_its_length_on_two_keys(tmp_path):
    still = CLIP.at(np.full(100, 5))
    found = played(still, path := tmp_path / "a.glb", np.array([0, 50]))
    np.testing.assert_allclose(found, reference_positions(still)[:2], atol=1e-4)
    assert (GltfPlayer(path).keys, GltfPlayer(path).duration) == (2, pytest.approx(99 / 30))


def test_each_bone_is_a_solid_that_reaches_its_joints_even_when_they_move(tmp_path):
    skeleton = CLIP.skeleton
    assert any(joint.parent >= 0 and set(joint.channels) & set(POSITIONS) for joint in skeleton.joints)
    write_gltf(CLIP, path := tmp_path / "a.glb", METRES)
    bones = gltf_triangles(path, 30 * CLIP.frame_time).reshape(-1, 24, 3) / METRES
    places = reference_positions(CLIP)[30]
    for node in range(2, len(skeleton)):
        gaps = [
            np.linalg.norm(bones - places[end], axis=-1).min(axis=1) for end in (node, skeleton.parents[node])
        ]
        assert np.maximum(*gaps).min() < 1e-4


def test_the_faces_of_a_bone_look_outward(tmp_path):
    write_gltf(PLAIN, path := tmp_path / "a.glb", 1.0)
    for bone in gltf_triangles(path, 0.5).reshape(-1, 8, 3, 3):
        assert np.linalg.det(bone).sum() / 6 == pytest.approx(
            ConvexHull(bone.reshape(-1, 3)).volume, rel=1e-3
        )


def test_assimp_reads_the_same_positions(tmp_path):
    write_gltf(PLAIN, path := tmp_path / "a.glb", 1.0)
    found = assimp_positions(path, key=23)
    np.testing.assert_allclose(
        [found[n] for n in PLAIN.skeleton.names], reference_positions(PLAIN)[23], atol=1e-3
    )


def test_the_khronos_validator_has_no_complaint(tmp_path):
    two_roots = Skeleton((Joint(0, "bones", -1, channels=POSITIONS), Joint(1, '左 "b"', -1)))
    motions = {
        "dense.glb": CLIP,
        "dense.gltf": CLIP,
        "cubic.glb": cubic_animation(),
        "hinge.glb": hinge_animation(),
        "no tracks.glb": replace(cubic_animation(), tracks=()),
        "one frame.glb": CLIP.at(slice(1)),
        "no frames.glb": load(written(tmp_path, HIERARCHY)),
        "long chain.glb": load(written(tmp_path, chain_text(300))),
        "two roots and no bones.glb": Clip.from_coordinates(two_roots, 0.1, np.eye(3)),
    }
    for name, motion in motions.items():
        write_gltf(motion, tmp_path / name, METRES)
    assert validator_complaints(*(tmp_path / name for name in motions)) == []


def test_lengths_past_float32_are_refused(tmp_path):
    with pytest.raises(MocapError, match="too large for glTF"):
        write_gltf(CLIP, tmp_path / "a.glb", 1e40)
    assert not list(tmp_path.iterdir())
