import pytest

from mocapstudio.problems import capitalised


@pytest.mark.parametrize("text", ["walk.bvh: it is cut", "clips/a: empty", "quat-slerp failed", "µ is 2", ""])
def test_a_message_that_starts_with_a_name_keeps_its_case(text):
    assert capitalised(text) == text


def test_any_other_message_gets_a_capital():
    assert capitalised("there is no walk.bvh") == "There is no walk.bvh"
