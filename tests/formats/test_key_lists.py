import pytest

from mocapstudio import MocapError
from mocapstudio.formats.key_lists import keys_or_file, parse_keys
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
        ("0-99999999999", "more than 10,000,000 keys"),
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
        ("frame\n", "no frame number"),
    ],
)
def test_unclear_files_are_refused(tmp_path, content, message):
    with pytest.raises(MocapError, match=message):
        keys_or_file(str(written(tmp_path, content, "keys.csv")))


def test_a_missing_file_is_not_taken_for_a_list(tmp_path):
    with pytest.raises(MocapError, match="no such file"):
        keys_or_file(str(tmp_path / "keys.txt"))
