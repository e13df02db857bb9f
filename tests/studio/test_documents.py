import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import mocapstudio
from mocapstudio import Figure, MocapError, MocapWarning, Performance
from mocapstudio.document.document import made_document
from mocapstudio.document.drawn import DrawnFigure
from mocapstudio.document.layers import Reduced, Reducing
from mocapstudio.document.storage import save_document
from mocapstudio.document.viewing import Camera, Free
from mocapstudio.files.opening import example_paths, open_document
from mocapstudio.files.samples import DATA
from mocapstudio.interpolation.curve_editing import move_points
from mocapstudio.model.markers import Marker
from mocapstudio.props.editing import set_parent
from mocapstudio.studio import curves, edits
from mocapstudio.studio.exports import Exports
from mocapstudio.studio.figure_files import FigureFiles
from mocapstudio.studio.files import Files
from mocapstudio.studio.reducing import Reducer

SAVED = Path(__file__).parents[1] / "saved"


@pytest.fixture
def worked(document):
    """A document with something in every part."""
    document = edits.set_range(edits.toggle_key(document, 33), 10, 90)
    result = mocapstudio.reduce(document.clip, 2.0, curve="cubic", start=10, end=90)
    document = document.with_methods(["euler-cardinal:tension=0.5", "quat-slerp"])
    document = document.with_reduced(Reduced(result.animation, 10, 90, Reducing(2.0, "cubic")))
    return replace(
        edits.set_stage(edits.set_display(document, ghost=True, trail_frames=7), shadows=False),
        markers=(Marker("nose", document.skeleton.index("Head"), (0.0, 8.0, 10.5)),),
        camera=Camera("free", free=Free((1.0, 2.0, 300.0), 10.0, -5.0, 3.0, 50.0)),
        unit="cm",
    )


def saved(document, folder, name="work.mocap.json"):
    save_document(document, folder / name)
    return folder / name


def table(path):
    with path.open(newline="") as stream:
        return list(csv.DictReader(stream))


def test_a_document_opens_as_it_was_saved_after_its_folder_moves(worked, tmp_path):
    (tmp_path / "old" / "docs").mkdir(parents=True)
    clip = Path(shutil.move(worked.capture.path, tmp_path / "old"))
    saved(replace(worked, capture=replace(worked.capture, path=clip)), tmp_path / "old" / "docs")
    (tmp_path / "old").rename(tmp_path / "new")
    opened = open_document(tmp_path / "new" / "docs" / "work.mocap.json")
    assert replace(opened.with_reduced(None), capture=None) == replace(
        worked.with_reduced(None), capture=None
    )
    frames = np.arange(331)
    np.testing.assert_array_equal(*(d.motion("reduced").at(frames).positions() for d in (opened, worked)))


def test_the_kept_sample_of_format_2_opens_whole():
    walk = open_document(SAVED / "walk-v2.mocap.json")
    assert walk.reduced.asked == Reducing(5.0, "smooth", "blender", planted=2.0, resample=30.0)
    frames = np.arange(10, 31, 2)
    apart = walk.motion("reduced").at(frames).positions() - walk.clip.positions()[frames]
    assert 2 < np.linalg.norm(apart, axis=-1).max() <= 5


def test_the_kept_samples_of_format_1_open_whole():
    walk = open_document(SAVED / "walk-v1.mocap.json")
    assert (walk.start, walk.end, walk.keys[:5], walk.hand_keys) == (10, 30, (0, 10, 20, 30, 33), {33})
    assert walk.labels == ["original", "euler-cardinal:tension=0.5", "quat-slerp", "reduced"]
    assert (walk.markers[0].offset, walk.camera.free.roll, walk.stage.shadows) == ((0, 8, 10.5), 3, False)
    frames = np.arange(10, 31)
    apart = walk.motion("reduced").at(frames).positions() - walk.clip.positions()[frames]
    assert 2 < np.linalg.norm(apart, axis=-1).max() <= 5

    arm = open_document(SAVED / "arm-v1.mocap.json")
    assert (arm.drawn.key_frames, list(arm.drawn.drafts), arm.emitters[0].node) == ((0, 8), [4], "ball")
    ball = mocapstudio.load(SAVED / "arm-v1.mocap.json").positions()[8, arm.skeleton.index("ball")]
    np.testing.assert_allclose(ball, [-20, 30, 0], atol=1e-9)


def test_compare_and_trace_take_a_documents_settings_unless_flags_override_them(cli, worked, tmp_path):
    path, clip = saved(worked, tmp_path), worked.capture.path
    result = json.loads(cli("compare", path, "--json").out)
    flags = ["--keys", ",".join(map(str, worked.keys)), "--start", 10, "--end", 90, "--unit", "cm"]
    direct = json.loads(cli("compare", clip, *flags, "--methods", ",".join(worked.methods), "--json").out)
    assert 0 < result["methods"].pop("reduced")["position_max"] <= 2
    assert result["keys"] == direct["keys"]
    assert {m: s["position_mean"] for m, s in result["methods"].items()} == {
        m: s["position_mean"] for m, s in direct["methods"].items()
    }
    overridden = json.loads(cli("compare", path, "--every", 40, "--methods", "quat-nlerp", "--json").out)
    assert (overridden["keys"], list(overridden["methods"])) == ([10, 50, 90], ["quat-nlerp"])

    assert cli("trace", path, "-o", tmp_path / "t.csv").code == 0
    rows = table(tmp_path / "t.csv")
    assert list(rows[0]) == ["method", "frame", "time", "nose.x", "nose.y", "nose.z"]
    assert [row["method"] for row in rows[::81]] == ["original", *worked.methods, "reduced"]


@pytest.mark.parametrize("command", [["convert"], ["reduce", "--tolerance", "1", "-o"]])
def test_no_output_replaces_a_documents_clip(cli, document, tmp_path, command):
    outcome = cli(command[0], saved(document, tmp_path), *command[1:], document.capture.path)
    assert outcome.code == 1 and "its own input" in outcome.err


def test_a_changed_clip_is_refused_until_it_is_named(cli, worked, tmp_path):
    path, clip = saved(worked, tmp_path), worked.capture.path
    mocapstudio.save(worked.clip.at(slice(0, 50)), clip)
    outcome = cli("compare", path)
    assert outcome.code == 1 and "has changed" in outcome.err
    outcome = cli("compare", path, "--source", clip, "--json")
    assert json.loads(outcome.out)["keys"] == [0, 10, 20, 30, 33, 40]
    assert "reduce again" in outcome.err


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: "", "empty"),
        (lambda text: "[1]", "not a mocapstudio document"),
        (lambda text: text.replace('"version": 3', '"version": 4', 1), "newer mocapstudio"),
        (lambda text: text.replace('"version":', "version:", 1), "line 3"),
        (lambda text: text.replace('"ghost"', '"ghots"'), "ghots"),
        (lambda text: text.replace('"roll": 3.0', '"roll": "3"'), "camera.free.roll"),
        (lambda text: text.replace("[10,90]", "[10,900]", 1), "does not fit"),
        (lambda text: text.replace('"joint": "Head"', '"joint": "Hed"', 1), "Hed"),
        (lambda text: text.replace('"hermite"', '"wobbly"', 1), "wobbly"),
        (lambda text: text.replace("tension=0.5", "tension=7"), "tension"),
    ],
)
def test_a_cut_edited_or_newer_document_is_explained(cli, worked, tmp_path, spoil, cause):
    path = saved(worked, tmp_path)
    path.write_text(spoil(path.read_text()))
    outcome = cli("compare", path)
    assert outcome.code == 1 and cause in outcome.err and "work.mocap.json" in outcome.err


def test_an_unknown_method_in_a_document_is_left_out_with_a_warning(document, tmp_path):
    path = saved(document, tmp_path)
    path.write_text(path.read_text().replace("euler-linear", "my-plugin"))
    with pytest.warns(MocapWarning, match="my-plugin"):
        assert open_document(path).methods == ("quat-slerp", "expmap-linear")


def test_a_prediction_is_scored_beside_the_methods_and_saved(studio, tmp_path):
    mocapstudio.save(mocapstudio.interpolate(studio.document.clip, every=10), tmp_path / "mine.bvh")
    Files(studio).load_prediction(tmp_path / "mine.bvh")
    studio.settle()
    scores = studio.prepared.scores
    assert scores["mine"].position_mean == pytest.approx(scores["quat-slerp"].position_mean)
    assert "mine" in open_document(saved(studio.document, tmp_path)).labels


def test_an_edited_reduction_is_measured_afresh_and_can_be_exported(studio, tmp_path):
    studio.edit("Range", edits.set_range(studio.document, 0, 40))
    Reducer(studio).start(tolerance=1.0, kind="cubic")
    studio.settle()
    owner = next(iter(curves.owners(studio.document)))
    track = move_points(curves.plots(studio.document, owner)["translate.y"].track, [0], 0, 25.0, 1)
    studio.edit("Edit", curves.with_curve(studio.document, owner, track, 0))
    Exports(Files(studio)).reduced(tmp_path / "edited.glb")
    studio.settle()
    assert studio.prepared.reduction.position_max == pytest.approx(25, abs=1.5)
    assert (tmp_path / "edited.glb").exists() and all(
        alert.level == "warning" for alert in studio.messages.alerts
    )


@pytest.fixture
def animated(studio):
    """A studio with a two-link arm that is keyed on frames 0 and 8."""
    arm = (
        Figure()
        .add_chain([(0, 0, 0), (0, 30, 0), (0, 50, 0)], ["Upper", "Fore"])
        .set_joint("Fore", "revolute")
    )
    performance = Performance(9).record(arm, 0).record(arm.set_values("Fore", 90), 8)
    Files(studio).begin_anew(made_document(DrawnFigure(arm, performance), unit="cm"))
    return studio


def test_an_animation_follows_its_figure_file_and_falls_back_on_its_copy(animated, tmp_path):
    FigureFiles(Files(animated)).save_figure(figure_file := tmp_path / "arm.figure.json")
    path = saved(animated.document, tmp_path)
    mocapstudio.save_figure(mocapstudio.load_figure(figure_file).set_length("Fore", 45), figure_file)
    np.testing.assert_allclose(mocapstudio.load(path).positions()[8, -1], [-45, 30, 0], atol=1e-9)
    figure_file.unlink()
    with pytest.warns(MocapWarning, match="own copy"):
        np.testing.assert_allclose(mocapstudio.load(path).positions()[8, -1], [-20, 30, 0], atol=1e-9)


def test_markers_props_and_emitters_follow_modelling(animated):
    studio = animated

    def remodel(change):
        drawn = studio.document.drawn
        with studio.messages.guard():
            studio.edit("Model", replace(studio.document, drawn=drawn.remodelled(change(drawn.figure))))
        return studio.document

    document = edits.add_prop(studio.document, "sphere", 100)
    studio.edit(
        "Prop", replace(document, scene=set_parent(document.scene, document.scene.props[0].id, "Fore"))
    )
    document = edits.mark_nodes(studio.document, [1, 3], [])
    studio.edit(
        "Sparks", edits.set_emitter(edits.add_emitter(document, 100, 0, document.file_unit), 0, node="Fore")
    )

    document = remodel(lambda figure: figure.rename("Fore", "Hand").add_chain([(5, 0, 0), (9, 0, 0)]))
    on = [document.skeleton.names[document.skeleton.index_of_id(m.joint)] for m in document.markers]
    assert on == [marker.name for marker in document.markers] == ["Hand", "sphere"]
    assert (document.scene.props[0].parent, document.emitters[0].node) == ("Hand", "Hand")

    document = remodel(lambda figure: figure.delete_link("Hand"))
    assert [marker.name for marker in document.markers] == ["sphere"]
    assert (document.scene.props[0].parent, document.emitters[0].node) == (None, None)
    assert len(studio.messages.alerts) == 2


def test_with_nothing_to_save_the_user_is_told(studio):
    files = FigureFiles(Files(studio))
    files.new_figure()
    for ask in (files.ask_to_save_figure, files.ask_to_save_animation, files.ask_to_save_props):
        with pytest.raises(MocapError, match="nothing was written"):
            ask()
    assert studio.prompt is None


@pytest.mark.parametrize("path", example_paths(), ids=lambda path: path.name)
def test_every_command_takes_an_example_and_exports_keep_its_positions(cli, tmp_path, path):
    clip = mocapstudio.load(path)
    assert json.loads(cli("info", path, "--json").out)["frames"] == clip.frame_count
    assert (
        json.loads(cli("compare", path, "--every", 6, "--json").out)["methods"]["quat-slerp"]["position_max"]
        > 0
    )
    assert cli("reduce", path, "--tolerance", "0.5", "-o", tmp_path / "few.glb").code == 0

    assert cli("trace", path, "--joints", "all", "-o", tmp_path / "t.csv").code == 0
    rows = table(tmp_path / "t.csv")
    for node, name in enumerate(clip.skeleton.names):
        traced = [[float(row[f"{name}.{axis}"]) for axis in "xyz"] for row in rows]
        np.testing.assert_allclose(traced, clip.positions()[:, node], atol=1e-6)

    assert cli("convert", path, tmp_path / "a.bvh").code == 0
    np.testing.assert_allclose(mocapstudio.load(tmp_path / "a.bvh").positions(), clip.positions(), atol=1e-6)


@pytest.mark.usefixtures("no_plots")
def test_evaluate_takes_an_animation_and_a_scene(cli, tmp_path):
    paths = [DATA / "examples" / name for name in ("arm.mocap.json", "solar.scene")]
    outcome = cli("evaluate", *paths, "-o", tmp_path, "--every", 6, "--methods", "quat-slerp", "--jobs", 1)
    assert outcome.code == 0, outcome.err
    direct = [mocapstudio.compare(mocapstudio.load(path), "quat-slerp", every=6) for path in paths]
    found = [float(row["position_mean"]) for row in table(tmp_path / "results.csv")]
    assert found == pytest.approx([result.methods["quat-slerp"].position_mean for result in direct])


def test_the_arm_has_all_three_kinds_of_joint():
    kinds = {link.kind for link in open_document(DATA / "examples" / "arm.mocap.json").drawn.figure.links}
    assert {"revolute", "prismatic", "ball"} <= kinds


def test_a_child_inherits_its_parents_whole_transform(cli, tmp_path):
    lines = "fps 24/frames 49/object ball sphere/key 0/translate 0 0 0/key 48/translate 4 2 0/rotate 0 90 0"
    lines += "/scale 2 2 2/object moon sphere parent ball/key 0/translate 1 0 0"
    (tmp_path / "a.scene").write_text(lines.replace("/", "\n"))
    assert cli("trace", tmp_path / "a.scene", "--joints", "all", "-o", tmp_path / "t.csv").code == 0
    assert [float(table(tmp_path / "t.csv")[48][f"moon.{axis}"]) for axis in "xyz"] == [4, 2, -2]


@pytest.mark.parametrize("suffix", [".csv", ".trc", ".c3d", ".png"])
def test_the_windows_traces_are_the_commands(cli, studio, tmp_path, suffix):
    for folder in ("window", "command"):
        (tmp_path / folder).mkdir()
    studio.edit(
        "Unit", replace(edits.set_range(studio.document, 5, 60), unit="cm").with_methods(["quat-slerp"])
    )
    Exports(Files(studio)).traces(tmp_path / "window" / f"t{suffix}")
    studio.settle()
    flag = "--plot" if suffix == ".png" else "-o"
    cli("trace", saved(studio.document, tmp_path), flag, tmp_path / "command" / f"t{suffix}")
    made = [
        {f.name: f.read_bytes() for f in (tmp_path / folder).iterdir()} for folder in ("window", "command")
    ]
    assert made[0] and made[0] == made[1]


def test_replacing_any_of_several_trace_files_is_confirmed(studio, tmp_path):
    (mine := tmp_path / "t_quat-slerp.trc").write_text("mine")
    Exports(Files(studio)).ask_for_traces()
    studio.prompt.then(tmp_path / "t.trc")
    studio.settle()
    assert "t_quat-slerp.trc" in studio.prompt.text and mine.read_text() == "mine"


def test_the_windows_comparison_is_exported_as_a_report(studio, tmp_path):
    Exports(Files(studio)).report(tmp_path / "r.html")
    studio.settle()
    page = (tmp_path / "r.html").read_text("utf-8")
    assert all(label in page for label in studio.prepared.scores) and "297 frames scored" in page


def test_reduce_and_info_use_a_documents_unit(cli, animated, tmp_path):
    path = saved(replace(animated.document, unit="m"), tmp_path)
    result = json.loads(cli("reduce", path, "--tolerance", "1cm", "-o", tmp_path / "a.bvh", "--json").out)
    apart = mocapstudio.load(tmp_path / "a.bvh").positions() - mocapstudio.load(path).positions()
    assert result["unit"] == "cm" and np.linalg.norm(apart, axis=-1).max() <= 0.01
    assert json.loads(cli("info", path, "--json").out)["size"][1] == 5000


def test_a_method_with_no_keys_is_not_exported_as_if_it_were_perfect(studio, tmp_path):
    studio.edit("Clear", edits.set_keys(studio.document, []))
    Exports(Files(studio)).traces(tmp_path / "t.csv")
    studio.settle()
    assert len(table(tmp_path / "t.csv")) == 331


def test_what_an_export_assumed_stays_in_sight(studio, tmp_path):
    Exports(Files(studio)).motion(tmp_path / "a.glb")
    studio.settle()
    assert ["unit is taken to be cm" in alert.text for alert in studio.messages.alerts] == [True]
