import re
from pathlib import Path

import pytest

from mocapstudio.evaluation.groups import find_groups
from mocapstudio.evaluation.inputs import Entry
from mocapstudio.problems import MocapError, reporting_to

NAMES = ["ann/walk.bvh", "ann/007.bvh", "bo/walk.bvh", "bo/old/é, 1.5.bvh"]
EXPECTED = dict(zip(NAMES, ["Ann", "Ann", "Bö", "Bö"], strict=True))
ROWS = 'ann/walk.bvh,Ann\nann/007.bvh,Ann\nbo/walk.bvh,Bö\n"bo/old/é, 1.5.bvh",Bö\n'


def grouped(grouping, names=NAMES):
    told = []
    with reporting_to(lambda level, message: told.append(message)):
        return find_groups(grouping, [Entry(n, Path("/data/set", n), "") for n in names]), told


@pytest.fixture
def table(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "labels.csv").write_bytes(text.encode(encoding))
        return str(tmp_path / "labels.csv")

    return write


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (ROWS, "utf-8"),
        ("clip,group\n" + ROWS, "utf-8-sig"),
        (ROWS.replace(",Ann", "\u200b,Ann\u200e", 1), "utf-8"),  # pasted from a web page
        ("Datei,Person\r" + ROWS.replace("\n", "\r"), "utf-8"),
        ("Who did what,\nExported,today\n,\nFile name,Who\n" + ROWS + ",\n\n", "utf-8"),
        ("sep=;\nwho;clip\nAnn;ann\\walk\nAnn;7\n Bö ;BO/Walk.BVH\nBo\u0308;e\u0301, 1.5\n", "utf-8"),
        ("clip\twho\nwalk\tBö\nC:\\set\\ann\\walk.bvh\tAnn\n007\tAnn\né, 1.5\tBö\n", "utf-16"),
        (",clip,who\n" + "".join(f"{n + 6},{row}\n" for n, row in enumerate(ROWS.splitlines())), "utf-8"),
        ("clip,who,Notes\n" + ROWS.replace("Ann\n", 'Ann,"two\nlines"\n') + ROWS, "utf-8"),
    ],
)
def test_a_table_reads_however_it_was_saved(table, text, encoding):
    assert grouped(table(text, encoding)) == (EXPECTED, [])


def test_clips_without_a_label_and_labels_without_a_clip_are_named(table):
    groups, told = grouped(table("gone.bvh,Cy\ncy/walk,Cy\nann/walk,Ann\n007,ann\nbo/walk,\n"))
    assert groups == {"ann/walk.bvh": "Ann", "ann/007.bvh": "ann"}
    assert told[0].endswith("no clip for 2 labels: gone.bvh, cy/walk")
    assert told[1].endswith("bo/walk.bvh, bo/old/é, 1.5.bvh") and "differ only in case" in told[2]


def test_a_column_is_chosen_by_its_heading(table):
    file = table("clip,who,style\n" + ROWS.replace("\n", ",slow\n"))
    assert grouped(f"{file}:Who")[0] == EXPECTED and set(grouped(f"{file}:style")[0].values()) == {"slow"}
    with pytest.raises(MocapError, match="could be 'who' or 'style'"):
        grouped(file)
    with pytest.raises(MocapError, match="did you mean 'style'"):
        grouped(f"{file}:stile")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no cell names"),
        ("clip,group\nother,A\n", "no cell names"),
        ("ann/walk\nbo/walk\n", "no column of groups"),
        (ROWS + "ann/walk.bvh,Cy\n", "5.* in two groups, 'Ann' and 'Cy'"),
        ("clip,group\nann/walk,Smith, Ann\n", "2.*more cells than the headings"),
        ('clip,group\nann/walk,"Ann\nbo/walk,Bo\n', "quote"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(table, text, cause):
    with pytest.raises(MocapError, match=cause):
        grouped(table(text))


@pytest.mark.parametrize(
    ("grouping", "expected"),
    [
        ("folder", ["ann", "ann", "bo", "bo/old"]),
        ("^([^/]+)/", ["ann", "ann", "bo", "bo"]),
        (r"^(walk)|(\d+)", ["walk", "007", "walk", "1"]),
        (re.compile("WALK", re.I), ["walk", None, "walk", None]),
        ({"walk": 1, "007.fbx": 2}, ["1", "2", "1", None]),
    ],
)
def test_groups_from_folders_patterns_and_mappings(grouping, expected):
    assert list(map(grouped(grouping)[0].get, NAMES)) == expected


def test_folders_that_were_named_one_by_one_are_groups():
    entries = [Entry(name, Path("/data", folder, name), "") for folder, name in ("ax", "by")]
    assert find_groups("folder", entries) == {"x": "a", "y": "b"}


def test_a_missing_value_in_a_mapping_is_no_group():
    groups, told = grouped(dict(zip(NAMES, ["Ann", None, float("nan"), 0], strict=True)))
    assert groups == {NAMES[0]: "Ann", NAMES[3]: "0"} and "no group for 2 clips" in told[0]
