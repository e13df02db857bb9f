"""The user's say in how motion is scored."""

import math

from msgspec import Struct, structs

from mocapstudio.interpolation.choices import checked_translation
from mocapstudio.model.body import Body
from mocapstudio.model.clip import Clip
from mocapstudio.model.units import parse_unit
from mocapstudio.model.up_axis import Axis, parse_axis
from mocapstudio.problems import UsageError


class ScoreOptions(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """None leaves a thing to the method, or to a guess."""

    unit: str | None = None
    translation: str | None = None
    joints: tuple[str, ...] | None = None
    feet: tuple[str, ...] | None = None
    floor: float | None = None  # in the file's unit
    forward: str | None = None  # the root's own axis that points ahead

    def __post_init__(self) -> None:
        checked_translation(self.translation)
        if self.unit is not None:
            parse_unit(self.unit)
        if self.floor is not None and not math.isfinite(self.floor):
            raise UsageError(f"the floor is a height in the file's unit, not {self.floor}")
        if self.forward is not None:
            parse_axis(self.forward, "the forward axis")


def find_body(clip: Clip, start: int, end: int, scoring: ScoreOptions, up: Axis | None = None) -> Body:
    given = structs.asdict(scoring)
    del given["translation"]
    return Body(clip, range(start, end + 1), up=up, nodes=given.pop("joints"), **given)
