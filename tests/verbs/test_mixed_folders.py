"""A folder whose clips come from several sources, with their own units and side files."""

import pytest

import mocapstudio
from mocapstudio.document.capture import Reading
from mocapstudio.files.opening import files_read
from mocapstudio.formats.joint_lists import choose_nodes
from mocapstudio.model.marker_sets import marker_clip
from mocapstudio.model.reshaping import scaled
from tests.support import acclaim, marker_files

WALK = mocapstudio.load(mocapstudio.sample_path("walk")).at(slice(5))


def test_a_unit_that_makes_a_giant_of_one_clip_is_told(cli, tmp_path):
    mocapstudio.save(WALK, tmp_path / "in_cm.bvh")
    mocapstudio.save(scaled(WALK, 1 / 5.6444), tmp_path / "in_cmu.bvh")
    said = cli("convert", tmp_path, "-o", tmp_path / "out", "--unit", "cmu").err
    (line,) = (line for line in said.splitlines() if "adult's size" in line)
    assert "in_cm.bvh" in line and line.endswith("it seems to be in cm")


def test_side_files_are_found_without_reading_any_motion(tmp_path):
    (asf := tmp_path / "07.asf").write_text(acclaim.asf_text())
    (amc := tmp_path / "07_01.amc").write_text("no frame can be read here")
    mocapstudio.convert(WALK, tmp_path / "a.glb", unit="cm")
    mocapstudio.convert(tmp_path / "a.glb", hero := tmp_path / "hero.gltf", rename={"Head": "Top"})
    assert set(files_read([amc], Reading(onto=hero))) == {amc, asf, hero, tmp_path / "hero.bin"}


@pytest.mark.parametrize("prefix", ["Anna:", "scene:Anna:", "|Anna|"])
def test_a_name_is_found_in_any_namespace(prefix):
    clip = marker_clip([prefix + name for name in marker_files.NAMES], 0.02, marker_files.points())
    assert choose_nodes(clip.skeleton, "hip,?TOE") == [3, 1, 2]


@pytest.mark.parametrize("role", ["groups", "keys", "clip"])
def test_a_workbook_is_refused_as_one_whatever_its_name(cli, tmp_path, role):
    (table := tmp_path / "table.csv").write_bytes(b"PK\x03\x04" + bytes(26) + b"[Content_Types].xml")
    walk = mocapstudio.sample_path("walk")
    words = {
        "groups": ("evaluate", walk, "-o", tmp_path / "out", "--group", table),
        "keys": ("compare", walk, "--keys", table),
        "clip": ("info", table),
    }
    assert "this is a workbook" in cli(*words[role]).err
