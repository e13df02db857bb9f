import pytest
from hypothesis import given, strategies as st

from mocapstudio import MocapError, MocapWarning, Skeleton
from mocapstudio.formats.joint_lists import choose_nodes
from mocapstudio.formats.markers import read_markers, write_markers
from mocapstudio.model.markers import Marker
from mocapstudio.model.skeleton import Joint
from tests.support.bvh_text import written

NAMES = ("Hips", "Left Foot", "Head", "Arm, left", "rig:Hand", "TORSO#", "Épaule", "toe", "Toe")
SKELETON = Skeleton(tuple(Joint(10 + node, name, min(node - 1, 0)) for node, name in enumerate(NAMES)))
MARKERS = (Marker("top", 12, (0, 1.5, -2)), Marker("left heel", 11, (0.25, 0, 3)), Marker("belt", 10))

TYPED = 'top Head 0 1.5 -2\n"left heel" "Left Foot" 0.25 0 3\nbelt Hips\n'
SAVED = "top,Head,0,1.5,-2\nleft heel,Left Foot,0.25,0,3\nbelt,Hips,,,\n"
HEADER = "name,joint,x,y,z\n"
FORMS = {
    "typed": TYPED,
    "comments and blank lines": "# name joint x y z\n\n  # top Hips\n" + TYPED.replace("-2", "-2  # crown"),
    "aligned": 'top\t\tHead   0  1.5\t-2\n"left heel"\t"Left Foot"\t.25\t0\t+3\nbelt\t\tHips\n',
    "typed with decimal commas": TYPED.replace(".", ","),
    "typed with commas": SAVED.replace(",", ", "),
    "offsets in brackets": TYPED.replace("0 1.5 -2", "(0, 1.5, -2)").replace("0.25 0 3", "0.25,0,3"),
    "single quotes": TYPED.replace('"', "'"),
    "word processor": TYPED.replace('"l', "“l").replace('"L', "“L").replace('"', "”").replace("-", "−"),
    "no quotes": TYPED.replace('"', ""),
    "other case": TYPED.replace("Head", "HEAD").replace("Left Foot", "left foot"),
    "typed header": "Marker Joint X Y Z\n" + TYPED,
    "CSV": SAVED,
    "header": HEADER + SAVED,
    "title and header": "Markers Head,,,,\nStudy 12,2,,,\n,,,,\nMarker name,Bone,X (cm),Y (cm),Z (cm)\n"
    + SAVED,
    "title alone": "Markers for the gait study,,,,\n" + SAVED,
    "semicolons": "sep=;\n" + (HEADER + SAVED).replace(",", ";").replace(".", ","),
    "tabs": (HEADER + SAVED).replace(",", "\t"),
    "quoted decimal commas": SAVED.replace("1.5", '"1,5"').replace("0.25", '"0,25"'),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in (HEADER + SAVED).splitlines()),
    "comment in a cell": '"# gait, 2 trials",,,,\n"#old","Head",1,2,3\n' + SAVED,
    "empty first column": "".join(f",{line}\n" for line in (HEADER + SAVED).splitlines()),
    "other columns": "#,Z,joint,note,name,x,y\n"
    "1,-2,Head,,top,0,1.5\n2,3,Left Foot,7,left heel,.25,0\n3,,Hips,a,belt\n",
    "notes": "name,joint,x,y,z,note\n" + SAVED.replace("\n", ',"two\nlines"\n'),
    "lines in one cell": 'top Head 0 1.5 -2;;\n"""left heel"" ""Left Foot"" 0.25 0 3";;\nbelt Hips;;\n',
    "BOM and CRLF": (HEADER + SAVED).replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": TYPED.replace("\n", "\r"),
    "UTF-16": (HEADER + SAVED).replace(",", "\t").encode("utf-16"),
}


@pytest.fixture
def read(tmp_path):
    return lambda content: read_markers(written(tmp_path, content, "markers.txt"), SKELETON)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_markers_and_no_warning(read, form):
    assert read(FORMS[form]) == MARKERS


@pytest.mark.parametrize(
    ("line", "marker"),
    [
        ("a TORSO#", Marker("a", 15)),
        ("O'Neil#2 Hand", Marker("O'Neil#2", 14)),
        ('a\\b "Arm, left"', Marker("a\\b", 13)),
        ("a E\u0301paule", Marker("a", 16)),
        ("a Toe", Marker("a", 18)),
        ("12;Head;1.234,5;0;0", Marker("12", 12, (1234.5, 0, 0))),
        ("a;Head;1,250;0,5;0", Marker("a", 12, (1.25, 0.5, 0))),
        ("joint,x,y,z\nHead,1,2,3", Marker("Head", 12, (1, 2, 3))),
    ],
)
def test_awkward_names_and_numbers(read, line, marker):
    assert read(line) == (marker,)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a Haed 1 2 3", r"marker 'a' is skipped: there is no joint 'Haed' \(did you mean 'Head'"),
        ("a,Haed", "marker 'a' is skipped: there is no joint 'Haed'"),
        ("a TOE", "marker 'a' is skipped: 'TOE' could be 'toe' or 'Toe'"),
    ],
)
def test_a_marker_on_an_unknown_joint_is_skipped_and_the_rest_go_on(read, line, message):
    with pytest.warns(MocapWarning, match=f"line 1: {message}"):
        assert read(f"{line}\n{TYPED}") == MARKERS


@pytest.mark.parametrize("saved_as", ["shift_jis", "utf-8", "utf-16"])
def test_the_clips_encoding_is_used_only_for_a_file_that_is_not_unicode(tmp_path, saved_as):
    path = written(tmp_path, "頭 Head".encode(saved_as))
    assert read_markers(path, SKELETON, "shift_jis") == (Marker("頭", 12),)


@pytest.mark.parametrize(
    "content",
    [
        "a Head 0 8cm -25mm",
        "a Head 0 8 cm -25 mm",
        "a Head 0 80 -25 mm  # a note",
        "a Head 0, 0.08m, -0.025m",
        "a,Head,0,8,-2.5,cm",
        "a;Head;0;8 CM;-2,5 centimetres",
        "name,joint,x (mm),y (mm),z (mm)\na,Head,0,80,-25",
        "name,joint,x（mm）,y（mm）,z（mm）\na,Head,0,80,-25",
        "name,joint,x_m,y_m,z_m\na,Head,0,8cm,-0.025",
        "name joint x [cm] y [cm] z [cm]\na Head 0 8 -2.5",
        "# name joint x y z (mm)\na Head 0 80 -25",
        "unit,name,joint,x,y,z\nmm,a,Head,0,80,-25",
    ],
)
def test_an_offset_may_have_units(tmp_path, content):
    (marker,) = read_markers(written(tmp_path, content, "markers.txt"), SKELETON, unit="dm")
    assert (marker.name, marker.offset) == ("a", pytest.approx((0, 0.8, -0.25)))


def test_an_unknown_unit_in_the_header_is_not_passed_over(read):
    with pytest.warns(MocapWarning, match="'ft' is no unit that is known"):
        assert read("name,joint,x (ft),y (ft),z (ft)\na,Head,1,2,3") == (Marker("a", 12, (1, 2, 3)),)


def test_many_skipped_markers_end_in_one_summary(read):
    with pytest.warns(MocapWarning) as caught:
        assert read(TYPED + "a Nowhere\n" * 500) == MARKERS
    assert len(caught) == 21 and "480 more lines" in str(caught[-1].message)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a Head 1 2", "three numbers, not 2"),
        ("a Head 1,5 2", "three numbers, not 2"),
        ("a Head 1 2 3 4", "three numbers, not 4"),
        ("a,Head,1,,3", "three numbers"),
        ("a,Head,1,5,2,5,3,5", "decimal commas need semicolons"),
        ("a Head 1 2 3cm", "a unit on only some"),
        ("a Head 1 2 3ft", "'3ft' is not one"),
        ("a Head 1 nan 3", "'nan' is not one"),
        ("a Head 1 1e999 3", "'1e999' is not one"),
        ("a,Head,#DIV/0!,2,3", "'#DIV/0!' is not one"),
        ("a,Head,#N/A,#N/A,#N/A", "'#N/A' is not one"),
        ("a Head 1,250 0 0", "decimal or thousands"),
    ],
)
def test_a_bad_offset_is_refused_with_its_line(read, line, message):
    with pytest.raises(MocapError, match=f"line 4: .*{message}"):
        read(TYPED + line)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no usable marker"),
        (HEADER, "no usable marker"),
        (b"PK\x03\x04", "save the table as CSV"),
        (b"\x01\0\0\0\0\0\0\x02", "binary"),
        ("HIERARCHY\nROOT Hips\n", "a BVH file"),
    ],
)
def test_a_file_without_markers_says_what_it_is(read, content, message):
    with pytest.raises(MocapError, match=message):
        read(content)


awkward_names = st.sampled_from(["name", "#1", "a,Head", "sep=;", " a ", "1", '"']) | st.text(
    "ab1 #,;|\t\"'“”\\é左", min_size=1, max_size=6
)
lengths = st.floats(allow_nan=False, allow_infinity=False)


@given(st.lists(st.builds(Marker, awkward_names, st.integers(10, 18), st.tuples(*[lengths] * 3)), min_size=1))
def test_written_markers_read_back_exactly(tmp_path_factory, markers):
    path = tmp_path_factory.getbasetemp() / "written-markers.txt"
    write_markers(markers, SKELETON, path)
    assert read_markers(path, SKELETON) == tuple(markers)


@pytest.mark.parametrize(
    ("typed", "nodes"),
    [
        ("all", range(9)),
        ("ENDS", range(1, 9)),
        ("head, Hips,Head,", [2, 0]),
        ("Left Foot,Arm, left,Head", [1, 3, 2]),
        ('"Arm, left"; "left foot"', [3, 1]),
        ("Head Left Foot Hand", [2, 1, 4]),
        (["Head", "Arm, left"], [2, 3]),
        ("*left*,Hips", [1, 3, 0]),
        ("H?[an]d *foot", [2, 4, 1]),
    ],
)
def test_joint_lists(typed, nodes):
    assert choose_nodes(SKELETON, typed) == list(nodes)


@pytest.mark.parametrize(
    ("typed", "message"), [("Head,Left Fot", "did you mean 'Left Foot'"), (" ,", "no joint is")]
)
def test_bad_joint_lists(typed, message):
    with pytest.raises(MocapError, match=message):
        choose_nodes(SKELETON, typed)
