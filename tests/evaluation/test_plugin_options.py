"""A plugin's options, the files that they name, and its batch form."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings, strategies

import mocapstudio
from mocapstudio.interpolation.choices import choose, choose_all
from mocapstudio.interpolation.options import digest_of
from mocapstudio.parallel.transfer import MethodBundle, WorkerError
from mocapstudio.problems import MocapError, UsageError

pytestmark = pytest.mark.usefixtures("no_plots")

# Each key held, and raised by the checkpoint's number times the steps. It keeps what it loads.
NET = """
from __future__ import annotations
import functools
from pathlib import Path
import numpy as np
import mocapstudio

@functools.cache
def load(path):
    return float((path / "weights" if path.is_dir() else path).read_text())

@mocapstudio.method
def net(keys, checkpoint: Path, steps: int = 1):
    index = np.searchsorted(keys.key_frames, keys.frames, "right") - 1
    translations = keys.translations[index]
    translations[~np.isin(keys.frames, keys.key_frames), 0, 1] += load(checkpoint) * steps
    return keys.rotations[index], translations
"""


def held(keys):
    index = np.searchsorted(keys.key_frames, keys.frames, "right") - 1
    return keys.rotations[index], keys.translations[index]


@pytest.fixture
def net(tmp_path, monkeypatch):
    """Scores labels on a still clip, where the error is just what the plugin adds."""
    monkeypatch.chdir(tmp_path)
    Path("net.py").write_text(NET)
    mocapstudio.save(mocapstudio.load(mocapstudio.sample_path()).at(np.full(9, 5)), "still.bvh")

    def errors(methods):
        found = mocapstudio.evaluate("still.bvh", "out", methods=methods, plugins="net.py", every=4, jobs=1)
        return {row["method"]: pytest.approx(row["mean"]) for row in found}

    return errors


def test_one_plugin_runs_under_several_options_and_new_weights_are_scored(net, cli):
    Path("A b.pt").write_text("2")
    Path("epoch=3").mkdir()
    Path("epoch=3/weights").write_text("5")
    methods = "net:checkpoint=A b.pt,steps=4,net:checkpoint=A b.pt net:Checkpoint=epoch=3"
    labels = "net:checkpoint=A b.pt:steps=4", "net:checkpoint=A b.pt", "net:checkpoint=epoch=3"
    assert net(methods) == dict(zip(labels, (8, 2, 5), strict=True))
    Path("A b.pt").write_text("3")
    Path("epoch=3/weights").write_text("7")
    assert net(methods) == dict(zip(labels, (12, 3, 7), strict=True))
    repeat = "evaluate", "out/manifest.json", "-o", "again", "--plugin", "net.py", "--jobs", 1
    assert "byte for byte" in cli(*repeat).err
    Path("epoch=3/config").touch()
    assert (done := cli(*repeat)).code == 1 and "changed since" in done.err


@pytest.mark.parametrize(
    ("label", "kind", "cause"),
    [
        ("net", MocapError, "it needs the option checkpoint, as in net:checkpoint="),
        ("net:checkpoint=lost.pt", MocapError, "No such file or directory: 'lost.pt'"),
        ("net:checkpoint=net.py,steps=2.5", UsageError, "steps is a whole number, not '2.5'"),
        ("net:checkpont=net.py", UsageError, "did you mean 'checkpoint'"),
        ("net:checkpoint=", UsageError, "checkpoint needs a value"),
    ],
)
def test_a_wrong_option_is_named(net, label, kind, cause):
    with pytest.raises(kind, match=cause):
        mocapstudio.convert("still.bvh", "a.bvh", every=4, method=label, plugins="net.py")


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("a.bvh", "convert still.bvh a.bvh --every 4 --method"),
        ("a.bvh", "reduce still.bvh -o a.bvh --count 3 --method"),
        ("a.csv", "trace still.bvh -o a.csv --every 4 --methods"),
        ("a.svg", "render still.bvh -o a.svg --every 4 --methods"),
        ("a.html", "compare still.bvh --report a.html --every 4 --methods"),
        ("joints.csv", "evaluate still.bvh -o . --force --every 4 --methods"),
    ],
)
def test_no_output_replaces_a_checkpoint(net, cli, name, command):
    Path(name).write_text("2")
    assert (
        "the output would replace"
        in cli(*command.split(), f"net:checkpoint={name}", "--plugin", "net.py").err
    )
    assert Path(name).read_text() == "2"


def test_a_manifest_finds_its_checkpoint_from_any_folder(net, cli, monkeypatch):
    Path("a.pt").write_text("2")
    net("net:checkpoint=a.pt")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    Path("a.pt").write_text("9")  # of the same name, and not the run's
    repeat = "--plugin", "../net.py", "--jobs", 1
    told = cli("evaluate", "../out/manifest.json", "-o", "../out", *repeat).err
    assert "byte for byte" in told and "reused" in told
    assert "byte for byte" in cli("evaluate", "../out/manifest.json", "-o", "again", *repeat).err
    Path("../a.pt").write_text("3")
    assert "a.pt have changed" in cli("evaluate", "again/manifest.json", "-o", "third", *repeat).err


def test_a_label_names_a_method_in_all_that_compare_prints(net, cli):
    done = cli(
        "compare", mocapstudio.sample_path(), "--methods", "hold", "--label", "hold=Still", "--end", 30
    )
    assert "What makes the worst errors" in done.out and "hold" not in done.out


def test_values_take_the_parameters_types_and_keep_their_case(cli):
    heard = {}

    @mocapstudio.method
    def probe(keys, scale=1, noise=0.5, fast=False, device="cpu", tag: str = "", _kept={}, **more):  # noqa: B006
        heard.update(scale=scale, noise=noise, fast=fast, device=device, tag=tag, **more)
        return held(keys)

    label = r"probe:scale=0,25:noise=1,fast=Yes,device=cuda:0,tag=007,top-k=3,at=C:\Me\a b.PT,sure=true"
    mocapstudio.interpolate(mocapstudio.load(mocapstudio.sample_path()), label)
    extra = {"top_k": 3, "at": r"C:\Me\a b.PT", "sure": True}
    assert heard == {"scale": 0.25, "noise": 1.0, "fast": True, "device": "cuda:0", "tag": "007", **extra}
    assert [type(heard[name]) for name in ("noise", "top_k")] == [float, int]
    listed = json.loads(cli("methods", "--json").out)["methods"]["probe"]["options"]
    assert {name: each["default"] for name, each in listed.items()} == {
        "scale": 1,
        "noise": 0.5,
        "fast": False,
        "device": "cpu",
        "tag": "",
    }


@given(strategies.lists(strategies.sampled_from([*"aZ4 ,;:=./\\'é", ".pt", "b=", "true"]), min_size=1))
@settings(max_examples=300, derandomize=True, deadline=None)
def test_any_text_survives_in_a_label_among_others(parts):
    mocapstudio.method("probe")(lambda keys, text="", n=0: held(keys))
    choice = choose(f'probe:text="{"".join(parts)}",n=2')
    assert choice.settings == {"text": "".join(parts), "n": 2}
    assert choose_all(f"hold,{choice.label} quat-slerp")[1] == choose(choice.label) == choice


def test_a_file_that_changes_during_a_run_stops_it(net):
    Path("a.pt").write_text("2")
    mocapstudio.methods(plugins="net.py")
    bundle = MethodBundle.for_methods([choose(label := "net:checkpoint=a.pt")])
    assert bundle.installed([label])[label].files == {"checkpoint": Path("a.pt")}
    shutil.copy("net.py", "a.pt")
    with pytest.raises(WorkerError, match=r"a\.pt changed during the run"):
        bundle.installed([label])


@pytest.mark.parametrize("protocol", [{"gaps": 5}, {"every": 8}])
def test_a_batch_scores_as_its_windows_do_one_by_one(folder, protocol):
    sizes = []

    @mocapstudio.method(batch=3)
    def stacked(windows, lift=0.0):
        sizes.append(len(windows))
        return tuple(map(np.stack, zip(*map(held, windows), strict=True)))

    mocapstudio.method("listed", batch=True)(lambda windows: [held(keys) for keys in windows])
    found = mocapstudio.evaluate(folder(a=230), methods=["stacked:lift=1", "listed", held], **protocol)
    assert len({row["mean"] for row in found}) == 1 and len(list(found)) == 3
    assert sizes[:-1] == ([3, 2] if "gaps" in protocol else [1])  # the last replays the worst case


def test_a_batch_with_an_answer_missing_is_named(folder, cli):
    mocapstudio.method("short", batch=True)(lambda windows: [held(keys) for keys in windows[1:]])
    done = cli("evaluate", folder(a=230), "--gaps", 5, "--methods", "short,hold", "-o", folder() / "out")
    assert "it returned 4 answers for 5 windows" in done.err


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes")
def test_a_pipe_is_refused_as_a_methods_file_and_not_waited_for(tmp_path):
    os.mkfifo(pipe := tmp_path / "weights.npz")
    with pytest.raises(MocapError, match="not a plain file"):
        digest_of(pipe)
