"""Every verb gives the same numbers and the same refusals through the command line, Python and the window."""

import inspect
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas
import pytest
import typer

import mocapstudio
from mocapstudio.cli.app import app
from mocapstudio.cli.options import READING_OPTIONS, STEPS_OF_CLEAN
from mocapstudio.document.capture import Reading
from mocapstudio.document.storage import save_document
from mocapstudio.files.changes import Changes, changed
from mocapstudio.files.opening import open_document
from mocapstudio.files.samples import DATA
from mocapstudio.formats.table import readable
from mocapstudio.problems import for_python
from mocapstudio.studio.exports import Exports
from mocapstudio.studio.files import Files
from mocapstudio.studio.messages import Messages
from mocapstudio.studio.reducing import Reducer
from mocapstudio.studio.studio import Studio
from tests.support import acclaim, marker_files
from tests.support.bvh_text import bvh_text
from tests.support.needs import require_opengl

pytestmark = pytest.mark.filterwarnings("ignore::mocapstudio.problems.MocapWarning")

COMMANDS = {name: c for name, c in typer.main.get_command(app).commands.items() if name != "studio"}
KINDS = ["walk.bvh", "walk.npz", "walk.mocap.json", "arm.mocap.json", "arm.figure.json", "ball.scene"]
KINDS += ["walk.glb", "07_01.amc", "trial.trc"]
# These take the same way as one of those, once they are read.
READ_ONLY_KINDS = ["walk.gltf", "walk.vrma", "walk.fbx", "07.asf", "trial.c3d", "trial.csv", "walk.npy"]
READ_ONLY_KINDS += ["walk.vrm"]
METHODS = "euler-linear,quat-slerp"
SHARED = {"start": 0, "end": 24, "unit": "cm"}
# For each verb, its arguments and the suffix of what it writes.
JOBS = {
    "info": ({"unit": "cm"}, None),
    "compare": ({"methods": METHODS, "every": 8, **SHARED}, None),
    "evaluate": ({"methods": METHODS, "every": 16, "unit": "cm", "jobs": 1}, ""),
    "reduce": ({"tolerance": "1cm", **SHARED}, ".glb"),
    "trace": ({"methods": f"original,{METHODS}", "every": 8, "joints": "ends", **SHARED}, ".csv"),
    "convert": (SHARED, ".npz"),
    "render": ({"methods": METHODS, "every": 8, "size": "160x90", "frame": "worst", **SHARED}, ".png"),
}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    walk = mocapstudio.load(mocapstudio.sample_path("walk")).at(slice(60))
    for suffix in (".bvh", ".npz", ".glb", ".gltf", ".fbx"):
        mocapstudio.save(walk, folder / f"walk{suffix}")
    shutil.copy(folder / "walk.glb", folder / "walk.vrma")
    shutil.copy(folder / "walk.glb", folder / "walk.vrm")
    np.save(folder / "walk.npy", walk.coordinates)
    (folder / "07.asf").write_text(acclaim.asf_text())
    (folder / "07_01.amc").write_text(acclaim.amc_text(acclaim.motion(40)))
    (folder / "trial.trc").write_text(marker_files.trc_text())
    (folder / "trial.c3d").write_bytes(marker_files.c3d_bytes(84, True))
    mocapstudio.trace(folder / "trial.trc", folder / "trial.csv")
    save_document(open_document(folder / "walk.bvh"), folder / "walk.mocap.json")
    shutil.copy(DATA / "examples" / "arm.mocap.json", folder)
    mocapstudio.save_figure(open_document(folder / "arm.mocap.json").drawn.figure, folder / "arm.figure.json")
    shutil.copy(Path(__file__).parents[1] / "saved" / "scene-1.scene", folder / "ball.scene")
    return folder


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / ".home"))


def typed(verb, file, options, output=None):
    words = [word for name, value in options.items() for word in (f"--{name.replace('_', '-')}", value)]
    return [
        verb,
        file,
        *words,
        *([] if output is None else [output] if verb == "convert" else ["-o", output]),
    ]


def numbers(result):
    """Less what differs from run to run."""
    return {
        k: v for k, v in json.loads(json.dumps(result)).items() if k not in ("seconds", "output", "outputs")
    }


def through_the_window(verb, file, output):
    """What the window shows, or None where it only writes."""
    changes = Changes(methods=[METHODS], every=8, **SHARED)
    studio = Studio(changed(open_document(file), changes))
    studio.origin = file
    exports = Exports(Files(studio))
    exports.choices.size, exports.choices.picture.moment = (160, 90), "worst"
    if verb == "reduce":
        Reducer(studio).start(tolerance=1.0)
        studio.settle()
    writers = {
        "reduce": exports.reduced,
        "trace": exports.traces,
        "convert": exports.motion,
        "render": exports.movie,
    }
    if verb in writers:
        writers[verb](output)
    studio.settle()
    assert not studio.messages.faults and [m for m in studio.messages.log if m.level == "error"] == []
    return studio.prepared


def test_every_kind_of_input_is_tried():
    kinds = KINDS + READ_ONLY_KINDS
    assert {s for s in readable() if any(kind.endswith(s) for kind in kinds)} == set(readable())
    assert {*JOBS, "methods", "download", "clean", "train"} == set(COMMANDS)


@pytest.mark.parametrize("kind", READ_ONLY_KINDS)
def test_the_three_doors_open_the_same(cli, inputs, kind):
    reading = {"skeleton": inputs / "walk.bvh", "layout": "channels"} if kind.endswith(".npy") else {}
    described = mocapstudio.info(inputs / kind, **reading).to_dict()
    assert json.loads(cli(*typed("info", inputs / kind, reading), "--json").out) == numbers(described)
    shown = Studio(open_document(inputs / kind, Reading(**reading))).document.clip
    assert (shown.frame_count, len(shown.skeleton)) == (described["frames"], described["nodes"])


@pytest.mark.parametrize("verb", COMMANDS)
def test_a_function_has_every_option_of_its_command(verb):
    offered = {option.name for option in COMMANDS[verb].params} - {"as_json"}
    assert offered == set(inspect.signature(getattr(mocapstudio, verb)).parameters) - {"progress"}
    assert {option.name for option in (*READING_OPTIONS, *STEPS_OF_CLEAN)} == {
        "unit",
        *Reading.__struct_fields__,
    }


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("verb", JOBS)
def test_the_three_doors_give_the_same(cli, inputs, tmp_path, request, verb, kind):
    if verb == "render":
        require_opengl()
    (options, suffix), file, function = JOBS[verb], inputs / kind, getattr(mocapstudio, verb)
    outputs = {
        door: None if suffix is None else tmp_path / f"{door}{suffix}"
        for door in ("cli", "py", "clip", "gui")
    }

    def called(given, door):
        return function(given, **options, **({"output": outputs[door]} if outputs[door] else {}))

    if verb == "evaluate" and kind not in ("walk.bvh", "ball.scene"):  # plots hardly depend on the format
        request.getfixturevalue("no_plots")
    done = cli(*typed(verb, file, options, outputs["cli"]), "--json")
    if verb == "evaluate":  # whose files are not compared
        request.getfixturevalue("no_plots")
    result = called(file, "py")
    assert done.code == 0, done.err
    assert numbers(json.loads(done.out)) == numbers(result.to_dict())
    frame = result.to_pandas()
    assert len(frame) and frame.equals(pandas.DataFrame(result)) and "<td>" in result._repr_html_()
    assert "object at" not in str(result) and not re.search(r"(^|[ (])--[a-z]", str(result))
    doors = ["py"]
    if kind in ("walk.bvh", "walk.npz"):
        loaded = numbers(called(mocapstudio.load(file), "clip").to_dict())
        assert loaded == numbers(result.to_dict())
        doors.append("clip")
    if verb not in ("info", "evaluate"):  # which the window does not offer
        shown = through_the_window(verb, file, outputs["gui"])
        if verb == "compare":
            for label, score in result.methods.items():
                assert shown.scores[label].position_mean == pytest.approx(
                    score.position_mean, rel=1e-9, abs=1e-12
                )
            assert list(shown.scores) == list(result.methods)
        doors.append("gui")
    for door in doors if suffix else ():
        if suffix == ".npz":
            np.testing.assert_allclose(*(np.load(outputs[d])["positions"] for d in ("cli", door)), atol=1e-9)
        else:
            assert outputs[door].read_bytes() == outputs["cli"].read_bytes(), door


def test_methods(cli):
    assert json.loads(cli("methods", "--json").out) == mocapstudio.methods().to_dict()
    assert cli("methods").out == f"{mocapstudio.methods()}\n"
    assert "quat-slerp" in set(mocapstudio.methods().to_pandas()["method"])


@pytest.mark.parametrize("content", [bvh_text(frame_time="0"), bvh_text().replace("1.5", "nan"), "", None])
@pytest.mark.parametrize("verb", sorted(set(JOBS) - {"evaluate"}))
def test_the_three_doors_refuse_a_bad_file_alike(cli, tmp_path, verb, content):
    (options, suffix), file = JOBS[verb], tmp_path / "bad.bvh"
    output = {} if suffix is None else {"output": tmp_path / f"out{suffix}"}
    if content is not None:
        file.write_text(content)
    done = cli(*typed(verb, file, options, *output.values()))
    with pytest.raises(mocapstudio.MocapError) as raised:
        getattr(mocapstudio, verb)(file, **options, **output)
    said = done.err.removeprefix("error: ").strip()
    assert done.code == 1 and str(raised.value) == for_python(said) and " --" not in str(raised.value)
    studio = Studio(open_document(mocapstudio.sample_path()))
    Files(studio).open(file)
    studio.settle()
    (alert,) = studio.messages.alerts
    assert alert.text.partition(" (")[0] == said.partition(" (")[0] and "--" not in alert.text.replace(
        str(file), ""
    )


@pytest.mark.parametrize(
    ("verb", "options"),
    [
        ("compare", {"methods": "quat-slurp"}),
        ("compare", {"every": 8, "tolerance": "1cm"}),
        ("compare", {"start": 900}),
        ("compare", {"joints": "Hed"}),
        ("reduce", {"tolerance": "1cm", "count": 9}),
        ("trace", {"keys": "1,x"}),
        ("convert", {"order": "XXZ"}),
        ("evaluate", {"every": 1}),
        ("render", {"size": "big"}),
    ],
)
def test_wrong_usage_is_refused_alike(cli, inputs, tmp_path, verb, options):
    output = {} if JOBS[verb][1] is None else {"output": tmp_path / f"out{JOBS[verb][1]}"}
    done = cli(*typed(verb, inputs / "walk.bvh", options, *output.values()))
    with pytest.raises(ValueError) as raised:
        getattr(mocapstudio, verb)(inputs / "walk.bvh", **options, **output)
    assert (done.code, for_python(done.err)) == (2, f"error: {raised.value}\n")


@pytest.mark.parametrize("fault", ["rate", "part"])
def test_no_door_ranks_a_prediction_that_does_not_fit(cli, inputs, tmp_path, fault):
    clip, file = mocapstudio.load(inputs / "walk.bvh"), tmp_path / "made.npz"
    if fault == "rate":
        mocapstudio.save(
            made := mocapstudio.Clip.from_coordinates(clip.skeleton, 0.1, clip.coordinates), file
        )
    else:
        mocapstudio.convert(clip, file, start=10, end=30)
        made = mocapstudio.load(file)
    done = cli("compare", inputs / "walk.bvh", "--prediction", f"ours={file}")
    assert done.code == 1 and ("s a frame" if fault == "rate" else "covers frames 10 to 30") in done.err
    for given in ({"ours": file}, {"ours": made}, f"ours={file}", [file]):
        with pytest.raises(mocapstudio.MocapError):
            mocapstudio.compare(clip, predictions=given)
    studio = Studio(changed(open_document(inputs / "walk.bvh"), Changes(every=10)))
    Files(studio).load_prediction(file)
    studio.settle()
    assert "made" not in studio.prepared.scores and studio.messages.alerts


@pytest.mark.usefixtures("no_plots")
def test_a_function_is_a_method_and_a_path_is_a_prediction(inputs, tmp_path):
    def previous(keys):
        index = np.searchsorted(keys.key_frames, keys.frames, side="right") - 1
        return keys.rotations[index], keys.translations[index]

    clip = mocapstudio.load(inputs / "walk.bvh")
    mocapstudio.convert(clip, tmp_path / "held.bvh", method=previous, every=8)
    found = mocapstudio.compare(
        clip,
        ["hold", previous, lambda keys: previous(keys)],
        every=8,
        predictions={"file": str(tmp_path / "held.bvh")},
    ).methods
    assert set(found) == {"hold", "previous", "lambda", "file"}
    assert [score.position_mean for score in found.values()] == pytest.approx(
        [found["hold"].position_mean] * 4
    )
    held = mocapstudio.interpolate(clip, "hold").positions()
    np.testing.assert_allclose(mocapstudio.interpolate(clip, previous).positions(), held, atol=1e-9)
    np.testing.assert_allclose(
        mocapstudio.trace(clip, joints="all", methods=previous).positions(), held, atol=1e-9
    )
    ranked = mocapstudio.evaluate({"a": clip}, methods=[previous, "hold"], every=8).to_dict()["methods"]
    assert ranked["previous"]["mean"] == pytest.approx(found["hold"].position_mean)
    assert "previous" not in mocapstudio.methods().to_dict()["methods"]
    for wrong in ({"methods": 3}, {"predictions": {"a": 3}}, {"predictions": [clip]}):
        with pytest.raises(mocapstudio.MocapError):
            mocapstudio.compare(clip, **wrong)


def test_no_message_advises_a_flag_in_the_window_or_in_python():
    package, messages = Path(mocapstudio.__file__).parent, Messages()
    files = (file for file in package.rglob("*.py") if "cli" not in file.parts)
    texts = {
        text
        for file in files
        for text in re.findall(r'"([^"\n`]*[ (]--[a-z][^"\n]*)"', file.read_text("utf-8"))
    }
    assert len(texts) > 30
    for text in texts:
        messages.tell("note", text)
        assert not re.search(r"[ (]--[a-z]", f"{messages.status} {for_python(text)}"), text
    assert for_python("'a --b' (--start 1 or --to-up Y)") == "'a --b' (start=1 or to_up='Y')"


@pytest.mark.parametrize("kind", KINDS)
def test_load_reads_our_own_arrays(inputs, tmp_path, kind):
    clip = mocapstudio.load(inputs / kind)
    mocapstudio.save(clip, tmp_path / "a.npz")
    again = mocapstudio.load(tmp_path / "a.npz")
    assert (again.skeleton.names, again.frame_time) == (clip.skeleton.names, clip.frame_time)
    np.testing.assert_allclose(again.positions(), clip.positions(), atol=1e-9)
    if kind == "walk.bvh":
        assert (again.coordinates == clip.coordinates).all()
        mocapstudio.save(clip, tmp_path / "a.npz", unit="in")
        assert mocapstudio.info(tmp_path / "a.npz").to_dict()["size"] == pytest.approx(
            mocapstudio.info(clip, unit="in").to_dict()["size"]
        )


def test_the_released_npz_opens_and_bare_arrays_are_explained(tmp_path):
    sample = Path(__file__).parents[1] / "formats" / "samples" / "version-1.npz"
    np.testing.assert_allclose(
        mocapstudio.load(sample).positions(), (arrays := np.load(sample))["positions"], atol=1e-9
    )
    np.savez(tmp_path / "a.npz", rotations=arrays["rotations"], translations=arrays["translations"])
    with pytest.raises(mocapstudio.MocapError, match="no skeleton of its own"):
        mocapstudio.load(tmp_path / "a.npz")
    np.savez(tmp_path / "a.npz", **{**arrays, "channel_nodes": arrays["channel_nodes"] + 99})
    with pytest.raises(mocapstudio.MocapError, match="do not make a clip"):
        mocapstudio.load(tmp_path / "a.npz")


def test_users_text_stays_text_in_a_notebook(inputs):
    clip = mocapstudio.load(inputs / "walk.bvh")
    page = mocapstudio.compare(clip, "hold", predictions={"<b>x": clip})._repr_html_()
    assert "&lt;b&gt;x" in page and "<b>" not in page
