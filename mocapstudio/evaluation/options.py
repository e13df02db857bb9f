"""Everything that has a say in an evaluation's numbers, besides its clips and its code."""

import re
from collections.abc import Iterable
from typing import Literal

import numpy as np
from msgspec import Struct, structs

from mocapstudio.comparison.fitted_keys import method_to_suit
from mocapstudio.comparison.metrics import METRICS
from mocapstudio.comparison.options import ScoreOptions
from mocapstudio.document.capture import Reading
from mocapstudio.interpolation.methods import DEFAULT_METHOD
from mocapstudio.problems import UsageError, quoted
from mocapstudio.reduction.settings import parse_length

Protocol = Literal["every", "gaps", "lafan1"]

DEFAULT_EVERY = (4, 8, 16, 32)
LAFAN1_GAPS = (5, 15, 30, 45)
BY_TOLERANCE = (0,)  # the one set of keys, which has no spacing
_LARGEST = 10**9


class Options(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    protocol: Protocol = "every"
    spacings: tuple[int, ...] = DEFAULT_EVERY  # or gaps
    methods: tuple[str, ...]
    scoring: ScoreOptions = ScoreOptions()
    reading: Reading = Reading()
    rank_by: str = "position_mean"
    seed: int = 0
    start: int | None = None
    end: int | None = None
    tolerance: str | None = None  # chooses each clip's keys, under the protocol "every"
    predictions: dict[str, str] = {}  # each one's folder of answers; in a manifest, from the manifest's own
    has_tasks: bool = False  # whether they are exported or answered

    def __post_init__(self) -> None:
        if not self.spacings or not self.methods or self.rank_by not in METRICS:
            raise UsageError("an evaluation needs a spacing, a method and a metric to rank by")
        if self.tolerance is not None:
            parse_length(self.tolerance, "the tolerance")
            if (self.protocol, self.spacings) != ("every", BY_TOLERANCE):
                raise UsageError("a tolerance takes the place of spacings and gaps")
        elif self.protocol == "every" and min(self.spacings) < 2:
            raise UsageError("--every must be 2 or more, to leave a frame between keys")
        elif not 1 <= min(self.spacings) <= max(self.spacings) <= _LARGEST:
            raise UsageError(f"a gap or a spacing is from 1 to {_LARGEST:,} frames")
        for name in ("start", "end"):
            if (frame := getattr(self, name)) is not None:
                if not (
                    isinstance(frame, int | float | np.integer)
                    and 0 <= frame <= _LARGEST
                    and frame == int(frame)
                ):
                    raise UsageError(f"the {name} frame is a whole number, 0 or more, not {frame!r}")
                structs.force_setattr(self, name, int(frame))
        if self.start is not None and self.end is not None and self.start > self.end:
            raise UsageError(f"the start frame {self.start} is after the end frame {self.end}")
        if not 0 <= self.seed < 2**63:
            raise UsageError(f"the seed is a whole number from 0 to 2⁶³ − 1, not {self.seed}")

    @property
    def suited(self) -> str:
        """The method that a tolerance's keys are chosen for. A task cannot know what it is compared with."""
        return DEFAULT_METHOD if self.has_tasks else method_to_suit(self.methods)

    @property
    def spacing_name(self) -> str:
        return "gap" if self.protocol != "every" else "tolerance" if self.tolerance else "every"

    def shown(self, spacing: int) -> int | str:
        """What stands after `spacing_name` in a table, or in the name of a folder of tasks."""
        return "".join(self.tolerance.lower().split()).replace(",", ".") if self.tolerance else spacing


def chosen_protocol(
    every: list[str] | None, gaps: list[str] | None, published: str | None, tolerance: object = None
) -> tuple[Protocol, tuple[int, ...]]:
    """The protocol and its spacings, from the texts of `--every`, `--gaps` and `--protocol`."""
    if tolerance is not None:
        if every or gaps or published:
            other = "every" if every else "gaps" if gaps else "protocol"
            raise UsageError(f"give --{other} or --tolerance, not both")
        return "every", BY_TOLERANCE
    if every and (gaps or published):
        raise UsageError(f"give --every or --{'gaps' if gaps else 'protocol'}, not both")
    if published:
        if published.lower() != "lafan1":
            raise UsageError(f"the only published protocol is lafan1, not {quoted(published)}")
        return "lafan1", _numbers(gaps, "--gaps") if gaps else LAFAN1_GAPS
    if gaps:
        return "gaps", _numbers(gaps, "--gaps")
    return "every", _numbers(every, "--every") if every else DEFAULT_EVERY


def _numbers(texts: Iterable[str], flag: str) -> tuple[int, ...]:
    text = ",".join(texts)
    words = [word for word in re.split(r"[,;\s]+", text) if word]
    if not words or not all(re.fullmatch(r"[0-9]{1,12}", word) for word in words):
        raise UsageError(f"{flag} takes whole numbers with commas between them, not {quoted(text)}")
    return tuple(sorted(set(map(int, words))))
