"""What `convert` returns for motion that it put onto a character."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from mocapstudio.formats.joint_pairs import match_lines
from mocapstudio.model.matches import Match
from mocapstudio.verbs.results import Row, Written


@dataclass(frozen=True, repr=False)
class Retargeted(Written):
    """Its rows are the pairs of joints."""

    _clip: str
    _match: Match

    def to_dict(self) -> dict[str, Any]:
        match = self._match
        return super().to_dict() | {
            "onto": str(match.character),
            "scale": match.scale,
            "matched_by": match.found_by,
            "match": list(self),
            "unused": list(match.unused),
            "undriven": list(match.still),
        }

    def __iter__(self) -> Iterator[Row]:
        for source, character, part in self._match.pairs:
            yield {"clip": source, "character": character, "part": part or None}

    def _printed(self) -> list[str]:
        return match_lines(self._match, self._clip)
