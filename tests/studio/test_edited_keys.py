"""Reduced keys as angles, and work done by hand that is kept or asked about."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import mocapstudio
from mocapstudio.document.capture import Reading
from mocapstudio.document.document import made_document
from mocapstudio.document.drawn import DrawnFigure
from mocapstudio.files.opening import open_document
from mocapstudio.rendering.preparing import prepare
from mocapstudio.rig.figure import Figure
from mocapstudio.studio.cleaning import Cleaner
from mocapstudio.studio.curves import Owner
from mocapstudio.studio.exports import Exports
from mocapstudio.studio.figure_editor import FigureEditor
from mocapstudio.studio.files import Files
from mocapstudio.studio.graph import Graph
from mocapstudio.studio.modelling import Modelling
from mocapstudio.studio.reducing import Reducer
from mocapstudio.studio.rigging import Rigger
from tests.support.gltf_files import character
from tests.support.gltf_scene import GltfScene

JOINT = "LeftUpLeg"


def reduced_graph(studio, **settings):
    Reducer(studio).start(**settings)
    studio.settle()
    graph, skeleton = Graph(studio), studio.document.clip.skeleton
    graph.show(Owner("reduced", skeleton.joints[skeleton.index(JOINT)].id), "rotate.x")
    graph.select([2])
    return graph


@pytest.fixture
def edited(studio):
    graph = reduced_graph(studio)
    graph.set_point(value=graph.plot.values[2] + 25)
    studio.settle()
    return studio


def played_angles(studio, frames):
    """By SciPy, as X, Y and Z."""
    skeleton = studio.document.clip.skeleton
    order = "".join("XYZ"[c.axis] for c in skeleton.joints[skeleton.index(JOINT)].channels if c.turns)
    reduced = studio.document.reduced
    turns = mocapstudio.sample(reduced.animation, np.subtract(frames, reduced.start)).rotations
    angles = Rotation.from_quat(turns[:, skeleton.index(JOINT)].copy()).as_euler(order, degrees=True)
    return angles[:, [order.index(axis) for axis in "XYZ"]]


@pytest.mark.parametrize("kind", ["linear", "cubic"])
def test_one_angle_of_a_reduced_key_is_edited_alone_and_the_error_follows(studio, kind):
    graph = reduced_graph(studio, kind=kind)
    frames, before = graph.plot.frames, played_angles(studio, graph.plot.frames)
    np.testing.assert_allclose(graph.plot.values, before[:, 0], atol=1e-6)
    error = studio.prepared.reduction.position_max
    graph.set_point(value=before[2, 0] + 25)
    studio.settle()
    before[2, 0] += 25
    np.testing.assert_allclose(played_angles(studio, frames), before, atol=1e-6)
    between = np.linspace(frames[0], frames[-1], 50)
    np.testing.assert_allclose(graph.plot.curve(between), played_angles(studio, between)[:, 0], atol=1e-6)
    assert studio.prepared.reduction.position_max > 10 * error
    if kind == "cubic":
        graph.put("Turn", graph.plot.with_slope(2, [1], 1.5))
        now, soon = played_angles(studio, frames[2] + np.array([0, 1e-4]))
        assert (soon - now)[0] / 1e-4 == pytest.approx(1.5, abs=0.01)
        assert graph.plot.slopes[2, 1] == pytest.approx(1.5, abs=0.01)


def test_edited_keys_stay_through_changes_that_leave_them_fitting(edited, tmp_path):
    tracks = edited.document.reduced.animation.tracks
    Cleaner(edited).change(filter=5.0)
    edited.settle()
    Rigger(Files(edited)).change(rename=((JOINT, "Thigh"),))
    edited.settle()
    document = edited.document
    assert document.cleaned and edited.prompt is None and document.reduced.animation.tracks is tracks
    assert "Thigh" in document.reduced.animation.skeleton.names and edited.prepared.reduction

    Files(edited).save_to(saved := tmp_path / "work.mocap.json")
    with pytest.warns(mocapstudio.MocapWarning, match="edited keys in work.mocap.json are not used"):
        mocapstudio.reduce(saved, "5cm", unit="cm")
    document.capture.path.write_text(document.capture.path.read_text() + "\n")
    with pytest.warns(mocapstudio.MocapWarning, match="is not the clip"):
        assert open_document(saved, source=document.capture.path).reduced.edited


@pytest.mark.parametrize(
    "act",
    [
        lambda studio: Reducer(studio).start(tolerance=3.0),
        lambda studio: Reducer(studio).remove(),
        lambda studio: Cleaner(studio).change(loop=True),
        lambda studio: Rigger(Files(studio)).change(rest_frame=5),
    ],
    ids=["reduce", "remove", "loop", "rest pose"],
)
def test_whatever_would_drop_edited_keys_asks_once(edited, act):
    before = edited.document
    for answer in ("Cancel", "Drop them"):
        act(edited)
        edited.settle()
        assert edited.document is before and "edited by hand" in edited.prompt.text
        edited.answer(edited.prompt.answers[answer])
        edited.settle()
    assert edited.prompt is None and not (edited.document.reduced and edited.document.reduced.edited)


def test_limits_are_asked_about_before_a_joint_changes_kind_and_told_of_on_export(studio, tmp_path):
    figure = (
        Figure().add_chain([(0, 0, 0), (0, 9, 0), (0, 19, 0)], ["Upper", "Fore"]).set_limits("Fore", swing=30)
    )
    studio.begin(prepare(made_document(DrawnFigure(figure), unit="cm")), None)
    Exports(Files(studio)).motion(tmp_path / "arm.bvh")
    studio.settle()
    assert any("no place for the limits of 1 joint" in alert.text for alert in studio.messages.alerts)
    modelling = Modelling(FigureEditor(studio))
    modelling.remodel("Set a joint", lambda old: old.set_joint("Upper", "revolute"))
    assert studio.prompt is None
    modelling.remodel("Set a joint", lambda old: old.set_joint("Fore", "revolute"))
    assert "limits of 'Fore'" in studio.prompt.text and studio.document.drawn.figure.link("Fore").limits
    studio.answer(studio.prompt.answers["Drop them"])
    assert studio.document.drawn.figure.link("Fore").kind == "revolute"


def test_a_renamed_character_is_exported_with_its_meshes(studio, tmp_path):
    path, seconds = character(frames=31).write(tmp_path / "hero.glb"), np.arange(31) / 30
    document = open_document(path, Reading(rename=(("Bone2", "Spine"),), animation="Wave"))
    studio.begin(prepare(replace(document, unit="cm")), None)
    Reducer(studio).start(tolerance=0.5)
    studio.settle()
    exports = Exports(Files(studio))
    for export, within in ((exports.motion, 0.01), (exports.reduced, 0.5)):
        export(output := tmp_path / f"{export.__name__}.glb")
        studio.settle()
        written = GltfScene(output)
        assert written.nodes[2]["name"] == "Spine" and len(written.json["animations"]) == 2
        gaps = written.vertices(1, seconds) - GltfScene(path).vertices(1, seconds)
        assert np.linalg.norm(gaps, axis=-1).max() <= within


def test_the_first_curve_shown_is_one_that_moves_and_not_rounding(studio, tmp_path):
    walk = mocapstudio.load(mocapstudio.sample_path("walk")).at(slice(0, 40))
    skeleton, values, wave = walk.skeleton, walk.coordinates.copy(), np.sin(np.arange(40) / 4)
    for column, (node, channel) in enumerate(skeleton.columns):
        if node == skeleton.index(JOINT):
            values[:, column] = wave * (40 if channel == "Yrotation" else 0.004)
    mocapstudio.save(mocapstudio.Clip.from_coordinates(skeleton, walk.frame_time, values), tmp_path / "a.bvh")
    studio.begin(prepare(open_document(tmp_path / "a.bvh")), None)
    graph = reduced_graph(studio)
    graph.show(graph.owner)
    assert graph.channel == "rotate.y"
