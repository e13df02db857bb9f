"""`from_arrays`: a clip from a model's output."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from mocapstudio.document.capture import Reading
from mocapstudio.files.opening import Source, open_source
from mocapstudio.formats.arrays.layouts import parse_layout
from mocapstudio.formats.arrays.posing import numbers, posed
from mocapstudio.formats.arrays.reading import as_points
from mocapstudio.formats.names import unique
from mocapstudio.interpolation.resampling import check_rate
from mocapstudio.model.clip import Clip, Origin
from mocapstudio.model.marker_sets import marker_clip
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.problems import UsageError


def from_arrays(
    values: ArrayLike,
    skeleton: Source | Skeleton | None = None,
    *,
    fps: float,
    layout: str | None = None,
    translations: ArrayLike | None = None,
    names: Sequence[str] | None = None,
) -> Clip:
    """A clip from local rotations `(frames, joints, ...)`, on the skeleton of another clip or file.

    `layout` is 'xyzw', 'wxyz', 'matrix', '6d', '6d-rows', '6d-pairs', 'axis-angle', or Euler angles such as
    'euler-ZXY' and 'euler-XYZ-radians'. Only matrices need none. 'channels' are rows as BVH has them, and
    'positions' are free points `(frames, points, 3)`, with NaN in gaps and no skeleton.

    The joints are those in `names`, or else the skeleton's in order, with or without its end sites.
    `translations` are the root's, `(frames, 3)`, or every joint's, in the skeleton's unit.

    >>> clip = mocapstudio.from_arrays(output, "walk.bvh", fps=30, layout="wxyz", translations=root)
    """
    check_rate(fps)
    stated, names = parse_layout(layout) if layout else None, None if names is None else list(map(str, names))
    if stated and stated.kind == "positions":
        points = as_points(numbers(values, "positions", may_have_gaps=True), names)
        return marker_clip(unique(names or (f"#{n}" for n in range(points.shape[1]))), 1 / fps, points)
    if skeleton is None:
        raise UsageError("rotations need a skeleton: give a clip, or a file's path, after them")
    rig = Clip.at_rest(skeleton) if isinstance(skeleton, Skeleton) else open_source(skeleton, Reading()).clip
    moved = None if translations is None else numbers(translations, "translations")
    clip = posed(rig, numbers(values, "rotations"), stated, 1 / fps, moved, names)
    clip.origin = Origin(unit=rig.origin.unit)
    return clip
