import re

import pytest

from mocapstudio import MocapError, load, sample_path
from mocapstudio.evaluation.group_table import read_group_table
from mocapstudio.formats.joint_pairs import read_map, read_renaming
from mocapstudio.formats.key_lists import keys_or_file, parse_keys
from mocapstudio.formats.markers import read_markers
from mocapstudio.problems import UsageError
from tests.support.bvh_text import written

KEYS = [1, 10, 25, 1250]


@pytest.mark.parametrize(
    "typed",
    [
        "1,10,25,1250",
        " 1, 10, 25, 1250, ",
        "1 10\t25\n1250",
        "1;10;25;1250",
        "[1, 10, 25, 1250]",
        "1.0, 10.00, 25., 1250",
        "1, 10, 25 and 1250",
        "001,010,025,1250",
        "１，１０，２５，１２５０",
    ],
)
def test_typed_lists(typed):
    assert parse_keys(typed) == KEYS


@pytest.mark.parametrize(
    ("typed", "keys"),
    [
        *((f"3{dash}5, 9", [3, 4, 5, 9]) for dash in ("-", " - ", "–", "..", " to ")),
        ("0-30:10", [0, 10, 20, 30]),
        ("0-25:10,7", [0, 10, 20, 7]),
        ("1,250", [1, 250]),
        ("0,100,200,300", [0, 100, 200, 300]),
        ("50,100,150", [50, 100, 150]),
    ],
)
def test_ranges_and_hundreds(typed, keys):
    assert parse_keys(typed) == keys


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("1,ten", "'ten' is not a frame number"),
        ("1.5", "'1.5' is not a frame number"),
        ("1.000", "'1.000' is not a frame number"),
        ("5, -3", "'-3' is not a frame number"),
        ("1 -3", "'-3' is not a frame number"),
        ("9-3", "must go upward"),
        ("3-9:0", "steps of 1 or more"),
        ("0-99999999999", "more than 1,000,000 keys"),
        ("9" * 5000, "not a frame number"),
        ("1,000", "thousands"),
        ("10,500,1,050", "thousands"),
        ("10, 500, 1,250", "thousands"),
    ],
    ids=lambda text: text[:20],
)
def test_what_is_not_a_list_is_wrong_usage(typed, message):
    with pytest.raises(UsageError, match=message):
        keys_or_file(typed)


FILES = {
    "one line": "1,10,25,1250",
    "labelled line": "keys: 1, 10, 25, 1250\n",
    "labelled row": "frames;1;10;25;1250\n",
    "wrapped": "1, 10\n25, 1250\n",
    "wrapped with spaces": "1 10\n25 1250\n",
    "column": "# mine\n1\n10  # heel strike\n\n25\n1250\n",
    "title and header": "Keys of take 2\n2024-03-01\n\nFrame\n1\n10\n25\n1250\n",
    "decimal commas": "frame\n1,0\n10,0\n25,0\n1250,0\n",
    "grouped": 'frame\n1\n10\n25\n"1,250"\n',
    "grouped with a space": "frame;note\n1;a\n10;\n25;\n1 250;b\n",
    "labels beside": "start,1\nheel,10\ntoe,25\nend,1250\n",
    "columns": "key,time (s),Frame #,note\n,s,-,\n1,0.1,1,a\n2,0.2,10,\n3,0.5,25,b\n4,9,1250,\n",
    "semicolons": "time;frame\r\n0,1;1,00\r\n0,2;10,00\r\n0,5;25,00\r\n9;1250,00\r\n;\r\n".encode(
        "utf-8-sig"
    ),
    "spaced columns": "time frame\n0.1 1\n0.2 10\n0.5 25\n9 1250\n",
    "savetxt": "# frame\n" + "".join(f"{key:.18e}\n" for key in (1, 10, 25.000000000000004, 1250)),
    "savetxt row": " ".join(f"{key:.18e}" for key in KEYS),
    "savetxt table": "time,frame\n" + "".join(f"{key / 30:.18e},{key:.18e}\n" for key in KEYS),
    "scientific with commas": "1,00E+00\n1,00E+01\n2,50E+01\n1,25E+03\n",
    "errors in another column": "frame,speed\n1,#DIV/0!\n10,n/a\n25,NaN\n1250,3\n",
    "errors among labels": "#N/A,1\nheel,10\nn/a,25\nend,1250\n",
    "n/a in a title": "Subject,n/a\nNA take 2\n#TODO check\n#####\n1\n10 #ok!\n25\n1250\n",
    "UTF-16": "#\tframe\n1\t1\n2\t10\n3\t25\n4\t1250\n".encode("utf-16"),
}


@pytest.mark.parametrize("form", FILES)
def test_files(tmp_path, form):
    assert keys_or_file(str(written(tmp_path, FILES[form], "keys"))) == KEYS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1,1\n2,10\n3,25\n", "line 1: there are several columns"),
        ("900\n1,250\n", "thousands"),
        ("10, 900, 1,250\n", "thousands"),
        ("frame\n1\n2.5\n", "line 3: the key '2.5'"),
        ("frame;note\n1;a\n2,5;b\n", "line 3: the key '2,5' is not a whole number"),
        ("1\nten\n25\n", "line 2: the key 'ten'"),
        ("1.250000000000000000e+01\n", "line 1: the key '12.5'"),
        ("frame\nabout 1\n10\n", "line 2: the key 'about'"),
        ("frame,note\nca. 1,a\n10,b\n", "line 2: the key 'ca.'"),
        ("1,ten,25\n", "line 1: the key 'ten'"),
        ("frame\n", "no frame number"),
    ],
)
def test_unclear_files_are_refused(tmp_path, content, message):
    with pytest.raises(MocapError, match=message):
        keys_or_file(str(written(tmp_path, content, "keys.csv")))


ERRORS = ["#REF!", "#DIV/0!", "#N/A", "#NAME?", "#BEZUG!", "#NV", "#¡VALOR!", "#Н/Д", "#ССЫЛКА!", "Err:502"]


@pytest.mark.parametrize("cell", [*ERRORS, "n/a", "NaN", "nan", "NA", "<NA>", "inf"])
def test_a_cell_without_its_number_is_named_by_line(tmp_path, cell):
    for content, line in [
        *((f"frame\n{rows}\n", n) for rows, n in [("12\n@\n25", 3), ("@\n12\n25", 2), ("12\n25\n@", 4)]),
        *((rows, 1) for rows in ("@\n12\n25", "@\n@\n25", "@", "12,@,25", "@;12;25", "12,25,@", "12 @ 25")),
        *((rows, 1) for rows in ("@ 12\n25 30", "1,12,@\n25,30", "a\t@\nb\t12", '"@"\n"12"')),
        *((rows, 2) for rows in ("frame,note\n@,a\n12,b", "note\tframe\na\t@\nb\t12", "t;frame\n0,1;@\n1;2")),
        ("frame,note\n1,a\n@,b\n12,c", 3),
    ]:
        with pytest.raises(MocapError, match=f"(?i)line {line}: .*{re.escape(cell)}"):
            keys_or_file(str(written(tmp_path, content.replace("@", cell), "keys.csv")))
            pytest.fail(f"{content!r} is read")


@pytest.mark.parametrize("cell", ERRORS)
def test_the_other_lists_name_an_error_too(tmp_path, cell):
    skeleton = load(sample_path("walk")).skeleton
    for read, content, line in [
        (read_markers, "@,Head,0,1,0\nb,Hips,0,0,1", 1),
        (read_markers, "name,joint,x,y,z\na,Head,0,1,0\nb,@,0,0,1", 3),
        (read_markers, "a,Head,@,@,@\nb,Hips,0,0,1", 1),
        (read_markers, "a Head 0 1 0\nb Hips 0 0 @", 2),
        (read_renaming, "@,skull\nHips,pelvis", 1),
        (read_renaming, "old;new\nHead;skull\nHips;@", 3),
        (read_renaming, "Head skull\nHips @", 2),
        (lambda file, _: read_group_table(file, None, "ab".count), "clip,group\na,walk\nb,@", 3),
        (lambda file, _: read_group_table(file, None, "ab".count), "clip,group\n@,walk\nb,run", 2),
        (lambda file, own: read_map(file, own, own, ()), "Head,Head\n@,Hips", 2),
    ]:
        with pytest.raises(MocapError, match=f"line {line}: .*{re.escape(cell)}"):
            read(written(tmp_path, content.replace("@", cell), "list.csv"), skeleton)
            pytest.fail(f"{content!r} is read")


def test_a_missing_file_is_not_taken_for_a_list(tmp_path):
    with pytest.raises(MocapError, match="no such file"):
        keys_or_file(str(tmp_path / "keys.txt"))
