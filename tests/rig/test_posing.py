import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from mocapstudio.problems import UsageError
from mocapstudio.rig import geometry
from mocapstudio.rig.figure import Figure
from tests.rig.figures import KINDS, assert_within_limits, random_figure, random_pose, with_random_chain
from tests.support.clips import random_clip, reference_positions
from tests.support.needs import real_clip


def straight(links=2):
    return Figure().add_chain([(0, 10 * n, 0) for n in range(links + 1)])


def degrees_between(a, b):
    return np.degrees((Rotation.from_quat(np.array(a)) * Rotation.from_quat(np.array(b)).inv()).magnitude())


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(4))
def test_a_drag_moves_only_its_chain_up_to_the_link_and_keeps_the_limits(kind, seed):
    before, rng = random_figure(seed, kind), np.random.default_rng(seed)
    for orientation in (None, Rotation.random(None, rng).as_quat()):
        after = before.reach("b2", before.position("b2") + rng.normal(0, 20, 3), orientation=orientation)
        assert_within_limits(after.clip)
        assert not np.array_equal(after.pose, before.pose)
        for link in before.links:
            if link.name not in ("b0", "b1", "b2"):
                assert after.values(link.id) == before.values(link.id)
            if link.name[0] in "Rad":
                node = before.skeleton.index(link.name)
                assert np.array_equal(after.matrices[node], before.matrices[node])


@pytest.mark.parametrize("kind", KINDS)
def test_reachable_targets_are_met(kind):
    rng = np.random.default_rng(7)
    figure = with_random_chain(Figure(), rng, kind, 10)
    point = figure.rest_ends("link9").mean(axis=0)
    for _ in range(25):
        target = random_pose(figure, rng).position("link9", point)
        assert figure.reach("link9", target, point).position("link9", point) == pytest.approx(
            target, abs=0.01
        )


@pytest.mark.parametrize("links", [2, 10])
def test_out_of_reach_the_chain_points_at_the_target(links):
    target, tip = np.array([300.0, -40, 120]), f"Link{links}"
    reached = straight(links).reach(tip, target).position(tip)
    assert reached == pytest.approx(10 * links * target / np.linalg.norm(target), abs=0.02)


@pytest.mark.parametrize("kind", KINDS)
def test_holding_still_out_of_reach_does_not_jitter(kind):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        figure, target = with_random_chain(Figure(), rng, kind, 10), rng.normal(0, 150, 3)
        for _ in range(10):
            figure = figure.reach("link9", target)
        for _ in range(10):
            before, figure = figure, figure.reach("link9", target + rng.normal(0, 0.01, 3))
            assert np.abs(figure.matrices - before.matrices)[:, :, 3].max() < 0.1


@pytest.mark.parametrize("travel", [None, (0, 150), (-150, 0)])
@pytest.mark.parametrize("height", [19.9, 12])
def test_a_straight_chain_bends_by_the_law_of_cosines(travel, height):
    figure = (
        straight().set_joint("Link1", "revolute").set_joint("Link2", "revolute").set_limits("Link2", travel)
    )
    (elbow,) = figure.reach("Link2", (0, height, 0)).values("Link2")
    assert abs(elbow) == pytest.approx(2 * np.degrees(np.arccos(height / 20)), abs=1e-3)


def test_a_drag_round_a_circle_keeps_its_elbow_on_one_side():
    figure = straight().set_joint("Link1", "revolute").set_joint("Link2", "revolute").set_values("Link2", 60)
    for angle in np.linspace(0, 4 * np.pi, 200):
        figure = figure.reach(
            "Link2", np.array([-np.sin(angle), np.cos(angle), 0]) * (14 + 4 * np.sin(3 * angle))
        )
        assert 0 < figure.values("Link2")[0] < 180
    assert 630 < figure.values("Link1")[0] < 720


@pytest.mark.parametrize("kind", KINDS)
def test_small_drag_steps_make_small_changes(kind):
    rng = np.random.default_rng(3)
    figure = random_pose(with_random_chain(Figure(), rng, kind, 10), rng)
    for target in np.linspace(figure.position("link9"), random_pose(figure, rng).position("link9"), 150):
        before, figure = figure, figure.reach("link9", target)
        assert np.abs(figure.matrices - before.matrices)[:, :, 3].max() < 4


def test_an_orientation_goal_is_met_and_holds_the_tip_where_it_can():
    wanted = Rotation.from_euler("xz", [30, 50], degrees=True).as_quat()
    bent = straight(4).reach("Link4", (10, 20, 0)).orient("Link4", wanted)
    assert degrees_between(bent.orientation("Link4"), wanted) < 1e-3
    assert bent.position("Link4") == pytest.approx([10, 20, 0], abs=1e-3)
    assert degrees_between(straight().orient("Link2", wanted).orientation("Link2"), wanted) < 0.05


def test_turning_a_link_about_its_own_joint():
    before, turn = random_figure(1, "ball").set_limits("b1"), Rotation.from_rotvec([0.3, -0.9, 0.4])
    after = before.turn("b1", turn.as_quat())
    pivot = geometry.joint_frame(before, "b1").origin
    assert after.position("c1") == pytest.approx(pivot + turn.apply(before.position("c1") - pivot))
    assert_within_limits(before.turn("b2", Rotation.from_rotvec([2, 1, 0]).as_quat()).clip)
    hinge = straight().set_joint("Link2", "revolute", "X").set_limits("Link2", (-10, 50))
    about_x = Rotation.from_euler("x", 40, degrees=True).as_quat()
    assert hinge.turn("Link2", about_x).values("Link2") == pytest.approx([40])
    assert hinge.turn("Link2", -about_x).turn("Link2", about_x).values("Link2") == (50,)


def test_the_root_carries_everything_and_turns_about_its_centroid():
    before, turn = random_figure(2), Rotation.from_rotvec([0.5, 1, -0.2])
    centroid = (before.position("Root", (-10, 0, 0)) + before.position("Root", (10, 4, 0))) / 2
    after = before.turn("Root", turn.as_quat())
    after = after.reach("Root", after.position("Root") + np.array([1, 2, 3]))
    wanted = turn.apply(before.matrices[:, :, 3] - centroid) + centroid + [1, 2, 3]
    assert after.matrices[:, :, 3] == pytest.approx(wanted)
    assert np.array_equal(after.pose[6:], before.pose[6:])
    with pytest.raises(UsageError, match="without a root link"):
        straight().move_root((1, 0, 0))


@pytest.mark.parametrize("seed", range(12))
def test_any_channel_layout_can_be_posed(seed):
    clip, rng = random_clip(seed, joints=9, any_layout=True), np.random.default_rng(seed)
    figure = Figure.from_clip(clip, 5)
    assert figure.skeleton.names == clip.skeleton.names
    assert figure.matrices[:, :, 3] == pytest.approx(reference_positions(clip)[5])
    for chain in figure.chains:
        pose = figure.pose.copy()
        for link in chain:
            pose[figure.structure.turn_columns[link.id]] += rng.uniform(-25, 25)
        target = figure.with_pose(pose).position(chain[-1].id)
        posed = figure.reach(chain[-1].id, target)
        assert posed.position(chain[-1].id) == pytest.approx(target, abs=0.01)
        others = [not channel.turns for _, channel in figure.skeleton.columns]
        assert np.array_equal(posed.pose[others], figure.pose[others])


def test_a_captured_chain_runs_from_branch_to_branch():
    figure = Figure.from_clip(real_clip("cmu/02_02.bvh"), 40)
    assert [link.name for link in figure.chain("Spine")] == ["LowerBack", "Spine", "Spine1"]
    target = figure.position("LeftFoot") + np.array([0, 3, 1])
    assert figure.reach("LeftFoot", target).position("LeftFoot") == pytest.approx(target, abs=1e-4)


def test_picking_and_drawn_limits():
    figure = random_figure(4)
    bones = geometry.segments(figure)
    for link in figure.links:
        tip = figure.position(link.id)
        assert np.linalg.norm(bones.ends[bones.links == link.id] - tip, axis=1).min() < 1e-9
        assert geometry.rest_point(figure, link.id, tip) == pytest.approx(figure.rest_ends(link.id)[1])
    for kind in ("revolute", "prismatic"):
        figure = (
            straight().set_joint("Link2", kind).set_limits("Link2", (-3, 70)).set_values("Link1", (9, 50, 20))
        )
        line = geometry.limit_lines(figure.set_values("Link2", 5), "Link2", 10)[0]
        drawn, point = (line[[1, -2]], None) if kind == "revolute" else (line, (0, 10, 0))
        stops = [figure.set_values("Link2", stop).position("Link2", point) for stop in (-3, 70)]
        assert drawn == pytest.approx(np.array(stops))
    rim = geometry.limit_lines(straight().set_limits("Link1", swing=60), "Link1", 10)[0]
    assert rim[:, 1] == pytest.approx(5)


def test_a_hinge_stuck_at_a_limit_finds_the_way_round():
    figure = straight(1).set_joint("Link1", "revolute").set_limits("Link1", (200, 500))
    target = figure.set_values("Link1", 480).position("Link1")
    assert figure.reach("Link1", target).values("Link1") == pytest.approx([480])
