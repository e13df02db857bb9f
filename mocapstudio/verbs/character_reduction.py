"""What `reduce` gives for a glTF file that is reduced in place."""

import time
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from mocapstudio.document.capture import Reading
from mocapstudio.files.characters.reducing import (
    ReducedAnimation,
    ReducedCharacter,
    reduce_character,
    size_of,
)
from mocapstudio.files.characters.writing import write_character
from mocapstudio.problems import Tick, within
from mocapstudio.reduction.result import FittedKeys
from mocapstudio.reduction.settings import Settings
from mocapstudio.reduction.sweep import Sweep, sweep_of
from mocapstudio.verbs.reduction_result import Reduction
from mocapstudio.verbs.reduction_summary import Summary


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CharacterReduction(Reduction):
    """Counts are totals and errors are the worst over `animations`. All else is of the first of those."""

    worst_animation: str  # where `position_max` occurs
    skin_max: float  # no vertex is farther off than this, on any frame
    source_keys: int
    source_bytes: int
    animation_bytes: int
    source_animation_bytes: int
    _character: ReducedCharacter
    _reading: Reading

    @cached_property
    def animations(self) -> list[dict[str, Any]]:
        """The figures of each animation."""
        return [
            {
                "name": each.name,
                "changed": each.is_changed,
                **each.fitted.to_dict(),
                **_sizes([each]),
                "cleaning": each.cleaning,
            }
            for each in self._character.results
        ]

    @cached_property
    def players(self) -> dict[str, dict[str, Any]]:
        def badness(player: dict[str, Any]) -> tuple[bool, float]:
            return player["within_bounds"] is False, player["position_max"] or 0.0

        each = [animation["players"] for animation in self.animations]
        return {name: max((players[name] for players in each), key=badness) for name in each[0]}

    @cached_property
    def foot_slide(self) -> dict[str, Any] | None:
        slides = [a["foot_slide"] | {"animation": a["name"]} for a in self.animations if a["foot_slide"]]
        return max(slides, key=lambda slide: slide["distance"], default=None)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"animations": self.animations}

    def _summary(self) -> Summary:
        return replace(super()._summary(), frames=sum(a["end"] - a["start"] + 1 for a in self.animations))

    def _sweep(self, tick: Tick) -> Sweep:
        path = self._character.asset.path

        def attempt(settings: Settings, tick: Tick) -> FittedKeys:
            return reduce_in_place(path, self._reading, settings, None, False, tick)

        return sweep_of(self, attempt, tick)

    def _save(self, path: Path) -> None:
        write_character(self._character.asset, self._character.files(path))


def _sizes(results: list[ReducedAnimation]) -> dict[str, Any]:
    return {
        "skin_max": max(each.skin_max for each in results),
        "source_keys": sum(each.source_keys for each in results),
        "animation_bytes": sum(each.size for each in results),
        "source_animation_bytes": sum(each.source_size for each in results),
    }


def reduce_in_place(
    path: Path, reading: Reading, settings: Settings, output: Path | None, force: bool, tick: Tick
) -> CharacterReduction:
    began = time.perf_counter()
    character, files = reduce_character(path, reading, settings, output or path, within(tick, 0, 0.98))
    if output:
        write_character(character.asset, files, force)
    results = list(character.results)
    all_fitted, sizes = [each.fitted for each in results], _sizes(results)
    worst, keys = max(results, key=lambda each: each.fitted.position_max), sum(f.keys for f in all_fitted)
    whole = (
        sum(f._task.source.frame_count for f in all_fitted) if settings.whole_poses else sizes["source_keys"]
    )
    figures = {entry.name: getattr(all_fitted[0], entry.name) for entry in fields(FittedKeys)}
    figures |= {name: getattr(worst.fitted, name) for name in ("position_max", "worst_joint", "worst_frame")}
    figures |= {name: max(getattr(f, name) for f in all_fitted) for name in ("midpoint_max", "rotation_max")}
    figures |= {"keys": keys, "key_share": min(keys / whole, 1.0) if whole else 1.0}
    figures |= {"numbers": sum(fitted.numbers for fitted in all_fitted)}
    return CharacterReduction(
        **figures,
        **sizes,
        worst_animation=worst.name,
        source_bytes=character.source_size,
        file=str(path),
        output=str(output) if output else None,
        bytes=size_of(files) if output else None,
        seconds=round(time.perf_counter() - began, 3),
        cleaning=(results[0].cleaning if len(results) == 1 else reading.described())
        if reading.asked
        else None,
        _name=path.name,
        _character=character,
        _reading=reading,
    )
