import numpy as np
import pytest

from mocapstudio.document.figure_files import restored_figure, saved_figure
from mocapstudio.problems import UsageError, reporting_to
from mocapstudio.rig.figure import Figure
from mocapstudio.rig.mirroring import mirrored_name
from mocapstudio.rig.performance import Performance
from tests.rig.figures import KINDS, assert_within_limits, planar_chain, random_figure, with_random_chain
from tests.support.clips import random_clip


@pytest.fixture
def figure():
    figure = Figure().set_root((-4, 0, 0), (4, 0, 0))
    figure = figure.add_chain([(4, 0, 0), (4, 10, 0), (4, 20, 0), (4, 30, 0)], ["A", "B", "C"], "Root")
    return figure.add_chain([(50, 0, 0), (55, 0, 0)], ["Twig"]).attach("Twig", "B", (6, 12.5, 1))


def ends(figure, link):
    return figure.rest_ends(link).round(9).tolist()


def test_a_chain_pivots_on_the_point_that_it_is_attached_to(figure):
    assert ends(figure, "Twig") == [[4, 12.5, 0], [9, 12.5, 0]]
    assert figure.set_values("B", (90, 0, 0)).position("Twig") == pytest.approx([1.5, 15, 0])
    assert ends(figure.attach("B", "Root", (-3, 1, 0)), "A")[0] == [-3, 0, 0]
    assert ends(figure.detach("Twig"), "Twig") == ends(figure, "Twig")
    rows = [(row.link.name, row.depth) for row in figure.tree()]
    assert rows == [("Root", 0), ("A", 1), ("B", 1), ("Twig", 2), ("C", 1)]


def test_typed_positions_and_lengths(figure):
    longer = figure.set_length("B", 20)
    assert (ends(longer, "C"), ends(longer, "Twig")[0]) == ([[4, 30, 0], [4, 40, 0]], [4, 15, 0])
    moved = figure.move_joint("B", (8, 10, 0))
    assert [ends(moved, name) for name in "AC"] == [[[4, 0, 0], [8, 10, 0]], ends(figure, "C")]
    assert ends(moved, "Twig")[0] == [7, 12.5, 0]
    assert moved.link("A").axis == pytest.approx(np.array([4, 10, 0]) / np.hypot(4, 10))
    assert ends(figure.move_tip("C", (0, 0, 9)), "C") == [[4, 20, 0], [0, 0, 9]]
    assert figure.set_root((0, 0, 0), (0, 0, 6)).position("A") == pytest.approx([0, 10, 6])
    assert ends(figure.set_length("Root", 20), "Root") == [[-10, 0, 0], [10, 0, 0]]


def test_deleting(figure):
    shorter = figure.delete_link("B")
    assert (ends(shorter, "C"), shorter.link("Twig").parent) == ([[4, 10, 0], [4, 20, 0]], None)
    assert ends(figure.delete_link("C"), "B") == ends(figure, "B")
    assert figure.delete_link("Root").position("C") == pytest.approx(figure.position("C"))
    assert not figure.delete_chain("B").delete_chain("Twig").delete_link("Root").links


def test_tighter_limits_bring_the_pose_within_them(figure):
    assert figure.set_values("A", (80, 0, 0)).set_limits("A", swing=30).values("A") == pytest.approx(
        (30, 0, 0)
    )
    assert figure.set_joint("A", "prismatic").set_limits("A", (2, 5)).position("A") == pytest.approx(
        [4, 12, 0]
    )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("axis", "XYZ")
def test_a_mirrored_chain_is_the_mirror_image_even_at_its_limits(kind, axis):
    figure = random_figure(5, kind).detach("b0").delete_link("Root")
    flip = np.where(np.array(list("XYZ")) == axis, -1, 1)
    both = figure.mirror("b2", axis)
    for name in ("b0", "b3", "c1"):
        assert both.position(f"{name}_Mirror") == pytest.approx(flip * figure.position(name))
    is_ball = len(both.values("b0")) == 3
    beyond, signs = (np.array([99, 60, 170]), -flip[[2, 0, 1]]) if is_ball else (-999, 1)
    both = both.set_values("b0", beyond).set_values("b0_Mirror", signs * beyond)
    assert both.position("c1_Mirror") == pytest.approx(flip * both.position("c1"))


def test_mirrored_names():
    pairs = {
        "LeftArm": "RightArm",
        "arm.L": "arm.R",
        "r_hip": "l_hip",
        "LHipJoint": "RHipJoint",
        "lShin": "rShin",
    }
    pairs |= {name: name for name in ("Upright", "Leg", "Link1", "Leftover", "ROOT")}
    assert {name: mirrored_name(name) for name in pairs} == pairs


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda f: f.attach("A", "Twig"), "cycle"),
        (lambda f: f.attach("A", "C"), "cycle"),
        (lambda f: f.attach("Root", "A"), "belongs to no chain"),
        (lambda f: f.add_chain([(0, 0, 0)]), "two points"),
        (lambda f: f.add_chain([(0, 0, 0), (0, 0, 0)]), "same point"),
        (lambda f: f.add_chain([(0, 0, 0), (0, np.nan, 0)]), "3 numbers"),
        (lambda f: f.rename("A", "B"), "already a link"),
        (lambda f: f.rename("A", " "), "printable"),
        (lambda f: f.rename("Twigg", "X"), "did you mean 'Twig'"),
        (lambda f: f.set_joint("A", "revolute", (0, 0, 0)), "all zeros"),
        (lambda f: f.set_limits("A", (0, 1)), "hinge or a slide"),
        (lambda f: f.set_limits("Root", swing=9), "is free"),
        (lambda f: f.set_length("A", 0), "above zero"),
        (lambda f: f.set_values("A", 1), "Zrotation, Xrotation, Yrotation"),
    ],
)
def test_refusals(figure, edit, cause):
    with pytest.raises(UsageError, match=cause):
        edit(figure)


@pytest.mark.parametrize("seed", range(12))
def test_any_run_of_edits_keeps_ids_limits_keys_and_a_file_that_loads(seed):
    rng = np.random.default_rng(seed)
    figure = random_figure(seed) if seed % 2 else Figure.from_clip(random_clip(seed, any_layout=True))
    keys, point = Performance().record(figure, 3), lambda: rng.normal(0, 20, 3)
    edits = [
        lambda f, a, b: f.attach(a, b, point()),
        lambda f, a, b: f.detach(a),
        lambda f, a, b: f.mirror(a),
        lambda f, a, b: f.delete_link(a),
        lambda f, a, b: f.move_joint(a, point()),
        lambda f, a, b: f.move_tip(a, point()),
        lambda f, a, b: f.set_length(a, 7),
        lambda f, a, b: f.set_root(point(), point()),
        lambda f, a, b: f.set_joint(a, rng.choice(KINDS[:3])),
        lambda f, a, b: f.reach(a, point()),
        lambda f, a, b: with_random_chain(f, rng, "mixed", 2, f"n{f.structure.next_id}_", a),
    ]
    for _ in range(25):
        before = figure
        try:
            figure = edits[rng.integers(len(edits))](figure, *rng.choice([k.name for k in figure.links], 2))
        except UsageError:
            continue
        names = {link.id: link.name for link in before.links}
        assert all(names.get(link.id, link.name) == link.name for link in figure.links)
        assert_within_limits(figure.clip)
        assert np.array_equal(restored_figure(saved_figure(figure)).matrices, figure.matrices)
        keys = keys.follow(figure)
        assert keys.key_frames == (3,)
    assert not keys.record(figure, 9).is_unkeyed(figure, 9)


def test_a_new_kind_of_joint_tells_of_the_limits_that_it_loses():
    hinge, told = planar_chain([(-10, 90)]), []
    with reporting_to(lambda _, message: told.append(message)):
        assert hinge.set_joint("link0", "revolute", "X").link("link0").limits and not told
        assert hinge.set_joint("link0", "ball").link("link0").limits is None
    assert told == ["'link0' loses its limits, which only suit a revolute joint"]
