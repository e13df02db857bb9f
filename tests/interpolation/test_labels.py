import pytest

from mocapstudio.interpolation.labels import read_labels
from mocapstudio.problems import UsageError

TUNED = "euler-cardinal:tension=0.5:unwrap=false"
NAMES = ["quat-slerp", "euler-cardinal", TUNED, "euler-linear:unwrap=false", "My Net"]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("quat-slerp=SLERP", {"quat-slerp": "SLERP"}),
        ("Quat_Slerp = a=b, c ", {"quat-slerp": "a=b, c"}),
        ("euler-cardinal=t=0", {"euler-cardinal": "t=0"}),
        ("euler-cardinal:unwrap=no,tension=0,5=Ours (t=0.5)", {TUNED: "Ours (t=0.5)"}),
        ("euler-linear=Plain", {"euler-linear:unwrap=false": "Plain"}),
        (["my net=私たち", "original=Truth"], {"My Net": "私たち", "original": "Truth"}),
        ({TUNED: "$x_1$ & 5%"}, {TUNED: "$x_1$ & 5%"}),
        (["quat-slerp=My Net", "My Net=quat-slerp"], {"quat-slerp": "My Net", "My Net": "quat-slerp"}),
        ("quat-slerp=two\nlines\x1b", {"quat-slerp": "two lines\ufffd"}),
        (None, {}),
    ],
)
def test_a_label_finds_its_method(given, expected):
    assert read_labels(given, NAMES) == expected


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("Ours", "METHOD=LABEL"),
        ("quat-slerp= ", "is empty"),
        ("quat-slrp=A", "did you mean 'quat-slerp'"),
        ("hold=A", "not among those compared"),
        ("euler-cardinal:tension=0.9=A", "not among those compared"),
        (["quat-slerp=A", "quat-slerp=B"], "two labels"),
        (["quat-slerp=A", "My Net=A"], "would both be called 'A'"),
        ("quat-slerp=euler-cardinal", "would both be called"),
    ],
)
def test_a_wrong_label_is_refused(given, cause):
    with pytest.raises(UsageError, match=cause):
        read_labels(given, NAMES)


def test_a_bare_name_for_several_settings_is_refused():
    with pytest.raises(UsageError, match="could be"):
        read_labels("euler-cardinal=A", ["euler-cardinal:tension=0.2", TUNED])


def test_new_labels_add_to_earlier_ones_and_a_method_can_take_its_name_back():
    earlier = {"quat-slerp": "A", "My Net": "B"}
    assert read_labels([f"{TUNED}=C", "My Net=My Net"], NAMES, earlier) == {"quat-slerp": "A", TUNED: "C"}
