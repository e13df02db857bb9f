"""A program written against a release keeps working."""

from pathlib import Path

from tests.support.surface import surface


def test_every_released_name_argument_flag_and_json_key_is_still_there():
    released = {
        line
        for file in Path(__file__).with_name("saved").glob("released-*.txt")
        for line in file.read_text().splitlines()
    }
    assert len(released) > 700
    assert sorted(released - set(surface())) == []
