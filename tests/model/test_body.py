import pytest

import mocapstudio
from mocapstudio.model.body import Body

WALK = mocapstudio.load(mocapstudio.sample_path("walk"))


def test_what_is_given_stands_and_the_other_guesses_follow_from_it():
    guessed, given = Body(WALK), Body(WALK, unit="in", up="Z", feet=["Head"])
    assert (guessed.given, guessed.up, guessed.scale) == (set(), 1, 1)
    assert (given.given, given.up, given.scale) == ({"unit", "up", "feet"}, 2, 2.54)
    head = WALK.positions()[:, WALK.skeleton.index("Head"), 2]
    assert (head < given.floor).mean() == pytest.approx(0.05, abs=0.02)
    assert Body(WALK, floor=0.0).given == {"floor"}
