"""What a user asks of a reduction, checked as far as it can be without the clip."""

import math
import numbers
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from mocapstudio.interpolation.choices import Choice, choose
from mocapstudio.interpolation.methods import DEFAULT_METHOD
from mocapstudio.interpolation.resampling import check_rate
from mocapstudio.model.rates import frame_rate
from mocapstudio.model.units import CENTIMETRES, parse_unit
from mocapstudio.problems import UsageError, near_match, one_of, quoted
from mocapstudio.reduction.players import PLAYERS

DEFAULT_MAX_ANGLE = 10.0  # degrees
MODES = ("tracks", "poses")
CURVES = ("linear", "smooth", "cubic")
_METHOD_FOR_CURVE = {"cubic": "quat-rational"}


class Length(NamedTuple):
    amount: float
    is_real: bool  # centimetres if so, otherwise file units


def parse_length(length: str | float, what: str, may_be_zero: bool = False) -> Length:
    """A length such as '1cm' or '0,5 mm', or a bare number in file units."""
    text = str(length).strip().lower()
    match = re.fullmatch(r"([-+]?[\d.,]+(?:e[-+]?\d+)?)\s*([a-z]*)", text)
    try:
        amount, unit = (float(match[1].replace(",", ".")), match[2]) if match else (math.nan, "")
        amount *= parse_unit(unit).centimetres if unit else 1.0
    except ValueError:
        amount = math.nan
    if math.isnan(amount):
        raise UsageError(
            f"{what} is a length such as 1cm (in {', '.join(CENTIMETRES)}) or a number of file units, "
            f"not {quoted(text)}"
        )
    if not (0 < amount < math.inf or (may_be_zero and amount == 0)):
        raise UsageError(
            f"{what} must be {'zero or more' if may_be_zero else 'above zero'}, not {quoted(text)}"
        )
    return Length(amount, bool(unit))


def parse_ratio(ratio: str | float) -> float:
    """'5%' or 0.05."""
    text = str(ratio).strip()
    try:
        share = float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = math.nan
    if not 0 < share <= 1:
        raise UsageError(
            f"the ratio is a share such as 5% or 0.05, above 0 and up to 100%, not {quoted(text)}"
        )
    return share


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The arguments of `reduce`, which describes them."""

    tolerance: str | float | None = None
    count: int | None = None
    ratio: str | float | None = None
    mode: str | None = None
    curve: str | None = None
    method: str | None = None
    max_angle: float | None = None
    shell: str | float = 0.0
    joint_tolerances: Mapping[str, str | float] = field(default_factory=dict)
    pin: tuple[int, ...] = ()
    start: int | None = None
    end: int | None = None
    unit: str | float | None = None
    player: str | None = None
    planted: str | float | None = None
    resample: float | None = None
    for_players: bool = True  # false where no outside program will play the keys

    def __post_init__(self) -> None:
        given = [name for name in ("tolerance", "count", "ratio") if getattr(self, name) is not None]
        if not given:
            raise UsageError("say how far to reduce: a tolerance, a count or a ratio, as in --tolerance 1cm")
        if given[1:]:
            raise UsageError(f"give a {given[0]} or a {given[1]}, not both")
        if self.count is not None and not (isinstance(self.count, numbers.Integral) and self.count >= 1):
            raise UsageError(f"the count of keys must be a whole number, 1 or more, not {self.count!r}")
        if self.ratio is not None:
            parse_ratio(self.ratio)
        if self.unit is not None:
            parse_unit(self.unit)
        angle = self.max_angle
        if angle is not None and not (isinstance(angle, numbers.Real) and 0 < angle <= 180):
            raise UsageError(f"the largest angle is in degrees, above 0 and up to 180, not {angle!r}")
        for what, value, known in (
            ("mode", self.mode, MODES),
            ("curve", self.curve, CURVES),
            ("program to reduce for", self.player, tuple(PLAYERS)),
        ):
            if value is not None and value not in known:
                hint = near_match(str(value), known)
                raise UsageError(f"the {what} is {one_of(known)}, not {quoted(str(value))}{hint}")
        if self.resample is not None:
            check_rate(self.resample)
        if self.whole_poses and self.curve == "smooth":
            raise UsageError("smooth keys are fitted joint by joint, so they cannot be whole poses")
        if (
            self.player
            and self.curve
            and not self.whole_poses
            and self.curve not in PLAYERS[self.player].curves
        ):
            player = PLAYERS[self.player]
            raise UsageError(
                f"{player.program} does not play {self.curve} keys within their bounds; "
                f"choose {one_of(player.curves)}, or leave the curve out"
            )
        if self.method is not None:
            if self.mode == "tracks":
                raise UsageError("a method joins whole poses, so it needs --mode poses; tracks take --curve")
            is_linear = self.choice.method.value_curve == "linear"
            if self.curve is not None and is_linear != (self.curve == "linear"):
                raise UsageError(
                    f"the method {self.choice.label} is not {self.curve}; give a method or a curve"
                )
        self.lengths()

    @property
    def whole_poses(self) -> bool:
        return self.mode == "poses" or self.method is not None

    @property
    def track_curve(self) -> str:
        return self.curve or (
            PLAYERS[self.player].curves[0] if self.player else "linear" if self.for_players else "cubic"
        )

    @property
    def is_compressed(self) -> bool:
        return self.player is not None and PLAYERS[self.player].reads_meshopt

    @cached_property  # a function given as the method is registered only while it reduces
    def choice(self) -> Choice:
        """The method that joins whole poses."""
        return choose(
            _METHOD_FOR_CURVE.get(self.curve or "", DEFAULT_METHOD) if self.method is None else self.method
        )

    def new_rate(self, frame_time: float) -> float | None:
        """The rate asked for, or the nearest that the player can keep, unless that is the clip's own."""
        rate = self.resample or frame_rate(frame_time)
        rate = rate if self.player is None else PLAYERS[self.player].rate_for(rate)
        return None if math.isclose(rate * frame_time, 1) else rate

    def lengths(self) -> tuple[Length | None, Length, Length | None, dict[str, Length]]:
        """The tolerance, the shell, the tolerance of planted feet and each named joint's tolerance."""
        return (
            None if self.tolerance is None else parse_length(self.tolerance, "the tolerance"),
            parse_length(self.shell, "the shell", may_be_zero=True),
            None if self.planted is None else parse_length(self.planted, "the tolerance of planted feet"),
            {
                name: parse_length(length, f"the tolerance of {quoted(name)}")
                for name, length in self.joint_tolerances.items()
            },
        )
