"""Paths that are not UTF-8, or that hold odd spaces, are saved and found again."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

import mocapstudio
from mocapstudio.document.storage import save_document
from mocapstudio.evaluation.manifest import relative
from mocapstudio.files.opening import open_document
from mocapstudio.formats import c3d
from mocapstudio.formats.scene.reading import read_scene
from mocapstudio.formats.scene.writing import write_scene
from mocapstudio.studio.settings import Settings, read_settings, write_settings

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")


@pytest.fixture(params=[b"caf\xe9", "a\u00a0b\u3000c".encode()], ids=["Latin-1", "odd spaces"])
def walk(request, tmp_path):
    (folder := tmp_path / os.fsdecode(request.param)).mkdir()
    return Path(shutil.copy(mocapstudio.sample_path("walk"), folder / f"{folder.name}.bvh"))


def test_documents_recent_files_and_manifests(walk, tmp_path):
    save_document(open_document(walk), saved := tmp_path / "a.mocap.json")
    assert open_document(saved).capture.path == walk
    assert json.loads(saved.read_bytes())["source"]["path"] == f"{walk.stem}/{walk.name}"
    write_settings(Settings().with_recent(walk), tmp_path / "settings.json")
    assert read_settings(tmp_path / "settings.json").recent == (str(walk),)
    assert tmp_path / relative(walk, tmp_path) == walk


def test_a_scene_finds_its_image(walk):
    shutil.copy(walk, image := walk.with_name("earth.jpg"))
    (file := walk.with_name("a.scene")).write_text("object ball sphere\ntexture earth.jpg\n")
    write_scene(read_scene(file), file)
    assert read_scene(file).props[0].texture == str(image)


def test_c3d_is_the_same_in_any_folder(walk, tmp_path):
    pytest.importorskip("ezc3d")
    for file in (tmp_path / "a.c3d", walk.with_suffix(".c3d")):
        mocapstudio.trace(walk, file, end=5, unit="cm")
    assert walk.with_suffix(".c3d").read_bytes() == (tmp_path / "a.c3d").read_bytes()


def test_on_windows_ezc3d_is_handed_only_ascii(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert [c3d._can_open(Path(name, "part.c3d")) for name in ("Jo", "Jürgen", "動作")] == [
        True,
        False,
        False,
    ]
