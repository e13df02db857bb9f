"""Reducing the viewing range in the background."""

from dataclasses import replace
from functools import lru_cache
from typing import Any, cast

import mocapstudio
from mocapstudio.document.layers import Reduced, Reducing, ReductionKind
from mocapstudio.model.units import Unit, guess_unit
from mocapstudio.problems import counted, notice
from mocapstudio.reduction.players import PLAYERS
from mocapstudio.reduction.result import FittedKeys
from mocapstudio.reduction.settings import CURVES, Settings
from mocapstudio.studio.studio import Studio

TOLERANCES = (0.05, 20.0)  # centimetres, the ends of the slider

_guessed = lru_cache(maxsize=1)(guess_unit)


def _scaled(asked: Reducing, factor: float) -> Reducing:
    return replace(
        asked, tolerance=asked.tolerance * factor, planted=asked.planted and asked.planted * factor
    )


class Reducer:
    def __init__(self, studio: Studio) -> None:
        self._studio = studio
        self._asked: Reducing = Reducing(1.0)

    @property
    def guessed_unit(self) -> Unit:
        return _guessed(self._studio.document.original)

    @property
    def unit(self) -> Unit:
        return self._studio.document.file_unit or self.guessed_unit

    @property
    def settings(self) -> Reducing:
        """With lengths in centimetres: of the work in hand, or else of the result."""
        reduced = self._studio.document.reduced
        if reduced is None or self._studio.tasks.find("reduce"):
            return self._asked
        return _scaled(reduced.asked, self.unit.centimetres)

    def in_centimetres(self, length: float, result: FittedKeys) -> float:
        return length if result.unit == "cm" else length * self.unit.centimetres

    def broken_tolerance(self, result: FittedKeys) -> float | None:
        """In centimetres, if the keys have been edited to stray further than it."""
        if (reduced := self._studio.prepared.document.reduced) is None:
            return None
        asked = reduced.asked.tolerance * self.unit.centimetres
        return asked if self.in_centimetres(result.position_max, result) > asked * (1 + 1e-6) else None

    def start(self, **changes: Any) -> None:
        """Reduce with these settings changed, in place of any reduction under way."""
        studio, document, wanted = self._studio, self._studio.document, replace(self.settings, **changes)
        curves = PLAYERS[wanted.player].curves if wanted.player else CURVES
        if changes.get("player"):
            wanted = replace(wanted, kind=cast(ReductionKind, curves[0]))
        elif wanted.kind not in (*curves, "poses"):
            wanted = replace(wanted, player=None)
        asked = _scaled(wanted, 1 / self.unit.centimetres)
        options = asked.arguments(document.start, document.end, document.unit)
        Settings(**options)  # refuses at once, and keeps what was last asked

        def take(result: FittedKeys) -> None:
            reduced = Reduced(result.animation, result.start, result.end, asked)
            news = f"Reduced to {counted(result.keys, 'key')}, {result.key_share:.1%} of the original"
            studio.edit("Reduce", studio.document.with_reduced(reduced), then=lambda: notice(news))

        def begin() -> None:
            self._asked = wanted
            studio.tasks.cancel("reduce")
            studio.tasks.start(
                "reduce",
                f"Reducing to {wanted.tolerance:.3g} cm",
                lambda progress: mocapstudio.reduce(document.clip, **options, progress=progress),
                take,
            )

        studio.after_giving_up_keys("Reduce", begin)

    def remove(self) -> None:
        self._asked = self.settings
        self._studio.tasks.cancel("reduce")
        self._studio.edit("Remove the reduction", self._studio.document.with_reduced(None))
