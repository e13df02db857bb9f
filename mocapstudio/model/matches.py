"""The record of which joints of a clip drive which of a character."""

from pathlib import Path
from typing import NamedTuple


class Pair(NamedTuple):
    """Joints by name. One that is paired with None is left out."""

    source: str | None
    character: str | None
    part: str = ""  # of the body, such as 'left forearm'


class Match(NamedTuple):
    pairs: tuple[Pair, ...]
    scale: float  # from the clip's lengths to the character's
    found_by: str  # 'names', 'shape', 'names and shape' or 'same skeleton'
    unused: tuple[str, ...]  # joints of the clip that drive nothing
    still: tuple[str, ...]  # joints of the character that nothing drives
    character: Path | None = None
    clip_unit: str | None = None  # if the clip's file states one
