import pytest

import mocapstudio


@pytest.fixture(autouse=True)
def no_display(monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.delenv("DISPLAY", raising=False)


def test_the_bare_command_says_there_is_no_display_and_compares_the_sample(cli):
    outcome = cli()
    assert outcome.code == 0 and "no display" in outcome.err
    assert "cartwheel.bvh" in outcome.out and "quat-rational" in outcome.out


@pytest.mark.parametrize("arguments", [["studio"], [mocapstudio.sample_path()], ["--screenshot", "a.png"]])
def test_the_window_gives_a_clear_error(cli, arguments):
    outcome = cli(*arguments)
    assert (outcome.code, outcome.out) == (1, "")
    assert "no display" in outcome.err


def test_a_mistyped_command_is_not_taken_for_a_file(cli):
    outcome = cli("compar", "walk.bvh")
    assert outcome.code == 2 and "compare" in outcome.err
