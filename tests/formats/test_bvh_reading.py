import itertools
import logging
import random
import re

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from mocapstudio import MocapError, MocapWarning, load
from mocapstudio.formats.bvh.scanner import scan
from tests.support.bvh_text import FIRST_ROW_LINE, HIERARCHY, POSITIONS, ROWS, bvh_text, chain_text, written
from tests.support.clips import ORDERS

TEXT = bvh_text()
NAMES = ("Hips", "Arm", "Arm_End")


@pytest.fixture
def read(tmp_path):
    return lambda content, **options: load(written(tmp_path, content), **options)


def one_joint(channels, row):
    """A root at (1, 2, 3) with an end site at (1, 1, 1) from it."""
    listed = f"CHANNELS {len(channels.split())} {channels}"
    return bvh_text(
        [row], hierarchy=f"HIERARCHY\nROOT a {{ OFFSET 1 2 3 {listed} End Site {{ OFFSET 1 1 1 }} }}\n"
    )


SPELLINGS = {
    "plain": TEXT,
    "lower-case keywords": TEXT.lower().replace("hips", "Hips").replace("arm", "Arm"),
    "upper-case keywords": TEXT.upper().replace("HIPS", "Hips").replace("ARM", "Arm"),
    "Frames Time": TEXT.replace("Frame Time:", "Frames Time:"),
    "no colons": TEXT.replace(":", ""),
    "no space after colons": TEXT.replace(": ", ":"),
    "no leading zero": TEXT.replace("0.04", ".04").replace("0.5", ".5"),
    "exponents": TEXT.replace("0.04", "4E-2").replace("90", "+9.0e+01").replace("OFFSET 2", "OFFSET 0.2e1"),
    "brace after the name": TEXT.replace("Arm\n  {", "Arm {").replace("Hips\n{", "Hips{"),
    "name on its own line": TEXT.replace("JOINT Arm", "JOINT\nArm"),
    "hierarchy on one line": bvh_text(hierarchy=" ".join(HIERARCHY.split()) + "\n"),
    "named End Site": TEXT.replace("End Site", "End Site Tip"),
    "tabs": TEXT.replace(" ", "\t"),
    "no-break spaces": TEXT.replace(" ", "\xa0"),
    "blank lines": TEXT.replace("\n", "\n \n\n"),
    "CR": TEXT.replace("\n", "\r"),
    "CRLF": TEXT.replace("\n", "\r\n"),
    "mixed line ends": "".join(map("".join, zip(TEXT.split("\n"), itertools.cycle(["\r", "\r\n", "\n"])))),
    "no final newline": TEXT.rstrip(),
    "DOS end of file": TEXT + "\x1a",
    "BOM": TEXT.encode("utf-8-sig"),
    "UTF-16": TEXT.encode("utf-16"),
    "UTF-16 without a mark": TEXT.encode("utf-16-be"),
    "UTF-16 cut in its last character": TEXT.encode("utf-16")[:-1],
    "title": "Take 3: the hierarchy of a walk\nHierarchy by me\n\n" + TEXT,
    "comments": "# exported\n" + TEXT.replace("MOTION\n", "// note\nMOTION\n") + "# end\n",
    "no count of frames": TEXT.replace("Frames: 3\n", ""),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_clip_and_no_warning(read, spelling):
    clip = read(SPELLINGS[spelling])
    assert clip.skeleton.names == NAMES and clip.frame_time == 0.04
    np.testing.assert_allclose(clip.positions(), POSITIONS, atol=1e-12)


VALUES = " ".join(ROWS).split()
DOUBTFUL = {
    "decimal commas": (TEXT.replace(".", ","), 3, "decimal commas"),
    "each row on two lines": (
        bvh_text([r.replace(" 0 ", "\n0 ", 1) for r in ROWS]),
        3,
        "count of values fits",
    ),
    "all rows on one line": (bvh_text([" ".join(ROWS)], 3), 3, "count of values fits"),
    "wrapped anywhere": (
        bvh_text([" ".join(VALUES[a:b]) for a, b in itertools.pairwise([0, 5, 11, 15, 22, 27])], 3),
        3,
        "count of values fits",
    ),
    "more rows": (bvh_text(frames=2), 3, "says 2 frames.* 3 whole rows"),
    "fewer rows": (bvh_text(frames=7), 3, "says 7 frames.* 3 whole rows"),
    "a billion frames": (bvh_text(frames=10**9), 3, "says 1000000000 frames.* 3 whole rows"),
    "more frames than memory": (bvh_text(frames=10**30), 3, "3 whole rows"),
    "last row cut": (TEXT[:-8], 2, "line 21: the last row is cut short.*2 whole rows.*says 3"),
    "last row cut at a sign": (TEXT[:-8] + " -", 2, "cut short"),
    "zeros after a crash": (TEXT[:-8].replace("MOTION", " " * 1024 + "MOTION") + "\0" * 99, 2, "cut short"),
    "text after": (TEXT + "Made with a poser\n1 2 3\n", 3, "line 22: text follows.*3 whole rows.*says 3"),
    "two files joined": (TEXT + TEXT, 3, "second BVH file"),
}


@pytest.mark.parametrize("fault", DOUBTFUL)
def test_a_doubtful_file_keeps_every_whole_row_and_warns(read, fault):
    content, frames, message = DOUBTFUL[fault]
    with pytest.warns(MocapWarning, match=message) as caught:
        clip = read(content)
    assert [warning.filename for warning in caught] == [__file__]
    np.testing.assert_allclose(clip.positions(), POSITIONS[:frames], atol=1e-12)


REFUSED = {
    "short row": (bvh_text([ROWS[0], "1 2 3", ROWS[2]]), "line 20: this row has 3 values.* 9 channels"),
    "long row": (bvh_text([ROWS[0], ROWS[1] + " 1", ROWS[2]]), "line 20: this row has 10 values"),
    "long last row": (bvh_text([*ROWS[:2], ROWS[2] + " 1"]), "line 21: this row has 10 values"),
    "every row long": (bvh_text([row + " 1" for row in ROWS]), "line 19: this row has 10 values"),
    "faults that cancel": (bvh_text([ROWS[0][:-2], ROWS[1] + " 0"]), "line 19: this row has 8 values"),
    "a late fault that cancels": (bvh_text([ROWS[0][:-2], *ROWS * 3, "0"], 10), "line 19: this row has 8"),
    "a word in a row": (TEXT.replace("1.5 1.0", "1.5 one"), "line 20: 'one' .* Yposition of joint 'Hips'"),
    "a hash in a number": (TEXT.replace("1.5 1.0", "1.5 12#4"), "line 20: '12#4' is not a number"),
    "text between rows": (bvh_text([ROWS[0], "oops", ROWS[2]], 1), "line 20: 'oops' is not a number"),
    "commas between values": (bvh_text([row.replace(" ", ",") for row in ROWS]), "line 19.*need spaces"),
    "commas and points": (TEXT.replace("1.5", "1,500"), "line 20: the rows mix commas"),
    "no ROOT": (TEXT.replace("ROOT", "JOINT"), "line 2: the hierarchy has no ROOT"),
    "nothing in the hierarchy": (bvh_text(hierarchy="HIERARCHY\n"), "line 2: the hierarchy has no ROOT"),
    "two CHANNELS lines": (
        TEXT.replace("    End", "CHANNELS 1 Xscale\nEnd"),
        "line 10: joint 'Arm' has two CH",
    ),
    "a brace too few": (TEXT.replace("  }\n}", "}"), "line 15: the braces are unbalanced: joint 'Hips'"),
    "a brace too many": (TEXT.replace("MOTION", "}\nMOTION"), "line 16: the braces are unbalanced"),
    "no opening brace": (TEXT.replace("  {\n", "", 1), "line 7: the braces are unbalanced"),
    "two opening braces": (TEXT.replace("Arm\n  {", "Arm {{"), "line 6: the braces are unbalanced"),
    "zero frame time": (bvh_text(frame_time="0"), "line 18: the frame time .* above zero.*fps="),
    "negative frame time": (bvh_text(frame_time="-0.04"), "line 18: the frame time"),
    "a fraction for a frame time": (bvh_text(frame_time="1/25"), "line 18: .*'1/25'"),
    "no frame time": (TEXT.replace("Frame Time: 0.04\n", ""), "no Frame Time.*fps="),
    "mistyped channel": (TEXT.replace("3 Zrotation", "3 Zrotaton"), "line 9: .*did you mean 'Zrotation'"),
    "wrong count of channels": (TEXT.replace("CHANNELS 3", "CHANNELS 2"), "line 9: .*declares 2 .* lists 3"),
    "a channel twice": (TEXT.replace("3 Zrotation", "3 Xrotation"), "line 9: .*Xrotation twice"),
    "short OFFSET": (TEXT.replace("OFFSET 2 0 0", "OFFSET 2 0"), "line 8: .*needs three numbers"),
    "NaN in an OFFSET": (TEXT.replace("OFFSET 2", "OFFSET nan"), "line 8: .*'nan'"),
    "empty": (b"", "the file is empty"),
    "only spaces": (b" \n\n", "the file is empty"),
    "binary": (np.random.default_rng(0).bytes(5000), "a binary file"),
    "LFS": ("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "a Git LFS pointer"),
    "binary FBX": (b"Kaydara FBX Binary  \0\x1a\0" + bytes(200), "an FBX file"),
    "text FBX": ("; FBX 7.4.0 project file\nFBXHeaderExtension: {\n}", "an FBX file"),
    "web page": ("<!DOCTYPE html><html>", "a web page"),
    "other text": ("Dear colleague,\nhere is the clip.", "no HIERARCHY"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_a_bad_file_is_refused_with_its_line_and_cause(read, fault):
    content, message = REFUSED[fault]
    with pytest.raises(MocapError, match=message) as caught:
        read(content)
    assert "clip.bvh" in str(caught.value) and "\n" not in str(caught.value)


def test_a_folder_and_a_missing_file_are_told_apart(tmp_path):
    written(tmp_path, TEXT, "walk.bvh")
    with pytest.raises(MocapError, match="a folder"):
        load(tmp_path)
    with pytest.raises(MocapError, match=r"no such file \(did you mean 'walk.bvh'"):
        load(tmp_path / "wakl.bvh")


@pytest.mark.parametrize("order", ORDERS)
def test_rotations_are_intrinsic_from_left_to_right(read, order):
    clip = read(one_joint(" ".join(f"{axis}rotation" for axis in order), "20 -50 110"))
    turned = Rotation.from_euler(order, [20, -50, 110], degrees=True).apply([1, 1, 1])
    np.testing.assert_allclose(clip.positions()[0, 1], np.add(turned, [1, 2, 3]), atol=1e-12)


def test_a_joint_translates_then_rotates_then_scales_whatever_the_order_of_its_channels(read):
    clip = read(one_joint("Xscale Zrotation Yposition Zscale", "2 90 10 3"))
    np.testing.assert_allclose(clip.positions()[0], [[1, 10, 3], [0, 12, 6]], atol=1e-12)


def test_position_channels_replace_the_offset_axis_by_axis_or_add_on_request(read):
    text = one_joint("Zposition Xposition", "30 10")
    assert read(text).positions()[0, 0].tolist() == [10, 2, 30]
    assert read(text, positions="add").positions()[0, 0].tolist() == [11, 2, 33]


def test_channels_near_zero_beside_a_real_offset_suggest_adding(read):
    hierarchy = HIERARCHY.replace("3 Zrotation Xrotation Yrotation", "3 Xposition Yposition Zposition")
    text = bvh_text(["0 0 0 0 0 0 0.001 0 0"], hierarchy=hierarchy)
    with pytest.warns(MocapWarning, match="joint 'Arm' .*positions='add'"):
        assert read(text).positions()[0, 1, 0] == 0.001
    assert read(text, positions="add").positions()[0, 1, 0] == 2.001


@pytest.mark.parametrize(
    "name",
    ["Left  Arm", "rig:Arm.L-1", "#1", "Arm#", "End", "ArmEnd Site", "MOTION", "左腕", "à", "a{b}", "7"],
)
def test_a_name_is_kept_whole(read, name):
    assert read(TEXT.replace("Arm", name)).skeleton.names == ("Hips", name, f"{name}_End")


def test_other_encodings_fall_back_with_a_warning_or_are_named(read):
    with pytest.warns(MocapWarning, match="not UTF-8.*encoding="):
        assert read(TEXT.replace("Arm", "Épaule").encode("cp1252")).skeleton.names[1] == "Épaule"
    assert (
        read(TEXT.replace("Arm", "本体").encode("shift_jis"), encoding="shift_jis").skeleton.names[1]
        == "本体"
    )
    with pytest.raises(MocapError, match="no text encoding 'klingon'"):
        read(TEXT, encoding="klingon")


@pytest.mark.parametrize(("name", "given"), [("", "Joint"), ("Hips", "Hips_2")])
def test_empty_and_repeated_names_are_made_unique(read, name, given):
    with pytest.warns(MocapWarning, match=f"line 6: .*called '{given}'"):
        assert read(TEXT.replace("Arm", name)).skeleton.names == ("Hips", given, f"{given}_End")


def test_odd_trees_are_read_with_nothing_invented(read):
    hierarchy = """HIERARCHY
    ROOT a { OFFSET 1 0 0 CHANNELS 1 Yposition End Site { OFFSET 0 0 1 }
        JOINT leaf { OFFSET 0 0 2 CHANNELS 0 } }
    ROOT b { OFFSET 5 0 0 CHANNELS 1 Zposition }
    """
    clip = read(bvh_text(["7 8"], hierarchy=hierarchy))
    assert clip.skeleton.names == ("a", "a_End", "leaf", "b")
    assert clip.positions().tolist() == [[[1, 7, 0], [1, 7, 1], [1, 7, 2], [5, 0, 8]]]


@pytest.mark.parametrize("content", [HIERARCHY, HIERARCHY + "MOTION\n", bvh_text([])])
def test_a_skeleton_without_motion_has_no_frames(read, content):
    assert read(content).positions().shape == (0, 3, 3)


@pytest.mark.parametrize("line", ["Frame Time: 0\n", "Frame Time: 0.5\n", "Frame Time: 1/25\n", ""])
def test_fps_overrides_a_wrong_or_missing_rate(read, line):
    clip = read(TEXT.replace("Frame Time: 0.04\n", line), fps=50)
    assert (clip.frame_time, clip.frame_count) == (0.02, 3)


def test_a_rate_in_place_of_the_frame_time_is_pointed_out(read, caplog):
    with caplog.at_level(logging.INFO, "mocapstudio"):
        assert read(bvh_text(frame_time="30")).frame_time == 30
    assert "fps=30" in caplog.text


@pytest.mark.parametrize(
    "word", ["nan", "NaN", "-nan(ind)", "inf", "-Infinity", "1.#QNAN", "-1.#IND00", "1e999"]
)
def test_what_is_not_finite_is_refused_or_repaired(read, word):
    text = TEXT.replace("1.5", word)
    with pytest.raises(
        MocapError, match=f"line {FIRST_ROW_LINE + 1}: Xposition of joint 'Hips' .*repair=True"
    ):
        read(text)
    with pytest.warns(MocapWarning, match="repaired 1 value "):
        np.testing.assert_allclose(read(text, repair=True).positions(), POSITIONS, atol=1e-12)


def test_repair_takes_angles_the_short_way_and_holds_at_the_ends(read):
    hierarchy = one_joint("Zrotation", "").partition("MOTION")[0]
    with pytest.warns(MocapWarning, match="repaired 3 values"):
        clip = read(bvh_text(["nan", "170", "nan", "-170", "nan"], hierarchy=hierarchy), repair=True)
    assert clip.coordinates[:, 0].tolist() == [170, 170, 180, -170, -170]


@pytest.mark.parametrize("positions", ["replace", "add"])
def test_a_channel_that_is_never_a_number_is_repaired_to_its_rest_value(read, positions):
    text = bvh_text(["1 nan 0 nan 0 0 0 0 0", "2 nan 0 nan 0 0 0 0 0"])
    with pytest.warns(MocapWarning, match="Yposition of joint 'Hips' .* rest value .1 more channel"):
        clip = read(text, repair=True, positions=positions)
    assert clip.positions()[:, 1].tolist() == [[3, 5, 0], [4, 5, 0]]


def test_a_minus_with_no_space_before_it_starts_a_number_if_the_row_then_fits(read):
    rows = ["1 2 3 4 5 6 7 8 9", "-1.5-2e-1-.25 0-4E-2-5 6 7-8", "1-2 3 4 5 6 7 8 9"]
    with pytest.warns(MocapWarning, match=f"line {FIRST_ROW_LINE + 1}: a minus sign"):
        clip = read(bvh_text(rows, hierarchy=HIERARCHY.replace("2 0 0", "2.0-1.0-3")))
        assert clip.coordinates[1].tolist() == [-1.5, -0.2, -0.25, 0, -0.04, -5, 6, 7, -8]
        assert clip.skeleton.offsets[1].tolist() == [2, -1, -3]
        with pytest.raises(MocapError, match=f"line {FIRST_ROW_LINE + 2}: this row has 10 values"):
            read(bvh_text([*rows[:2], "1-2 2 3 4 5 6 7 8 9", rows[0]]))
    with pytest.warns(MocapWarning, match="text follows the last frame"):
        assert read(TEXT + "2024-01-31\n").frame_count == 3


def test_three_more_numbers_in_an_offset_are_left_out_only_if_they_are_zeros(read, caplog):
    with caplog.at_level(logging.INFO, "mocapstudio"):
        clip = read(re.sub("(OFFSET.*)", r"\1 0 -0.0 0.000", TEXT))
    np.testing.assert_allclose(clip.positions(), POSITIONS, atol=1e-12)
    assert len(caplog.messages) == 1 and "line 2: three zeros" in caplog.text
    for more, cause in (("0 90 0", "six numbers.*rest rotation"), ("0", "more than three numbers")):
        with pytest.raises(MocapError, match=f"line 8: .*'Arm' has {cause}"):
            read(TEXT.replace("2 0 0", f"2 0 0 {more}"))


def test_4096_joints_may_form_one_chain_and_one_more_is_refused(read):
    tips = read(chain_text(4096)).positions()[:, -1]
    np.testing.assert_allclose(tips, [[0, 4097, 0], [-4096, 1, 0], [0, -4095, 0]], atol=1e-9)
    with pytest.raises(MocapError, match="limit of 4,096 joints"):
        read(chain_text(4097))


def test_a_file_past_2_gib_is_refused_unread(tmp_path):
    path = written(tmp_path, TEXT)
    with path.open("rb+") as stream:
        stream.truncate((2 << 30) + 1)  # sparse, so it takes no room
    with pytest.raises(MocapError, match="limit of 2 GiB"):
        load(path)
    path.unlink()


def test_numbers_are_read_exactly_as_python_reads_them():
    rng = random.Random(0)

    def digits(least, most):
        return "".join(rng.choices("0123456789", k=rng.randint(least, rng.choice([3, most]))))

    def word():
        number = rng.choice([digits(1, 25) + rng.choice([".", ""]) + digits(0, 25), "." + digits(1, 25)])
        power = rng.choice(["e", "E+", "e-"]) + digits(1, 2)[:2]
        return rng.choice(["", "+", "-"]) + number + rng.choice(["", power])

    words = [word() for _ in range(5000)]
    assert scan(" ".join(words).encode(), 0).values.tolist() == [float(word) for word in words]


def test_more_long_numbers_than_one_batch_holds():
    values = np.random.default_rng(1).normal(size=70_000).tolist()
    assert scan("\n".join(f"{value:.20e}" for value in values).encode(), 0).values.tolist() == values
