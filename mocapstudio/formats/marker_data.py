"""What the readers of marker positions share: names, units, and telling of gaps."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mocapstudio.formats.files import PathLike, located
from mocapstudio.formats.names import unique
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.clip import Clip, Origin
from mocapstudio.model.marker_sets import marker_clip
from mocapstudio.model.units import parse_unit, skeleton_span
from mocapstudio.problems import MocapError, UsageError, counted, notice, quoted, warn

_LARGEST_SPAN = 10_000.0  # centimetres


def read_as_markers(
    path: PathLike,
    names: Sequence[str],
    positions: Floats,
    rate: float,
    unit: str | None = None,
    up: str | None = None,
) -> Clip:
    """`positions` are `(frames, markers, 3)`, with NaN in gaps. `unit` is None where a format has none."""
    if not names:
        raise MocapError(located(path, None, "it holds no markers"))
    if not 1e-9 <= rate <= 1e9:
        raise MocapError(located(path, None, "it states no usable frame rate (--fps gives the rate)"))
    distinct = unique(name or f"#{index}" for index, name in enumerate(names))
    if renamed := [new for old, new in zip(names, distinct, strict=True) if old != new]:
        cause = f"a name is missing or repeated for {counted(len(renamed), 'marker')}, which got one like"
        warn(located(path, None, f"{cause} {quoted(renamed[0])}"))
    centimetres = None
    if unit is not None:
        try:
            centimetres = parse_unit(unit if unit[:1].isalpha() else "").centimetres
        except UsageError:
            cause = f"its unit {quoted(unit)} is unknown" if unit else "it states no unit"
            warn(located(path, None, f"{cause}, so lengths stay as they are (--unit gives it)"))
    positions = np.where(np.abs(positions) < 1e30, positions, np.nan) * (centimetres or 1.0)
    clip = marker_clip(distinct, 1 / rate, positions, up)
    clip.origin = Origin(Path(path).stem, None, Path(path), "cm" if centimetres else None)
    if (gaps := clip.gaps) is not None:
        size = f"{counted(int(gaps.any(axis=0).sum()), 'marker')} with gaps"
        notice(located(path, None, f"it has {size}: {gaps.sum():,} of {gaps.size:,} positions are missing"))
    if centimetres and (span := skeleton_span(clip)) > _LARGEST_SPAN:
        warn(located(path, None, f"in {unit}, as it states, its markers span {span / 100:,.0f} m"))
    at_origin = ~positions.any(axis=-1)
    if len(vanishing := np.flatnonzero(at_origin.any(axis=0))):
        cause = f"marker {quoted(distinct[vanishing[0]])} is at exactly 0, 0, 0 on some frames"
        notice(located(path, None, f"{cause}; they are not marked as gaps, so they count as seen"))
    return clip
