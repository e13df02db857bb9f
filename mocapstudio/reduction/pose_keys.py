"""Key frames chosen by a tolerance or a count, for the jobs that otherwise key every nth frame."""

from collections.abc import Iterable

from mocapstudio.interpolation.choices import ORIGINAL, choose_all, split_methods
from mocapstudio.interpolation.keying import frame_range
from mocapstudio.interpolation.methods import DEFAULT_METHOD
from mocapstudio.model.clip import Clip
from mocapstudio.model.t_pose import has_added_t_pose
from mocapstudio.problems import UsageError, counted, notice
from mocapstudio.reduction.reduce import reduce_clip
from mocapstudio.reduction.settings import Settings


def resolve_keys(
    clip: Clip,
    methods: str | Iterable[str] | None,
    *,
    every: int | None,
    keys: Iterable[int] | None,
    tolerance: str | float | None,
    count: int | None,
    max_angle: float | None,
    start: int | None,
    end: int | None,
    unit: str | float | None,
) -> Iterable[int] | None:
    """The `keys` for `choose_keys`. With a tolerance or a count they are the best poses, `keys` among them.

    Methods share their keys, so these suit slerp if it is among the methods, and otherwise the first.
    """
    if tolerance is None and count is None:
        if max_angle is not None:
            raise UsageError(
                "--max-angle limits the keys chosen by --tolerance or --count; give one of those"
            )
        return keys
    if every is not None:
        raise UsageError(f"give --every or --{'count' if tolerance is None else 'tolerance'}, not both")
    named = [] if methods is None else [text for text in split_methods(methods) if text.lower() != ORIGINAL]
    labels = [choice.label for choice in choose_all(named or [DEFAULT_METHOD])]
    method = DEFAULT_METHOD if DEFAULT_METHOD in labels else labels[0]
    pins, (first, last) = tuple(keys or ()), frame_range(clip, start, end)
    if start is None and last > 0 and 0 not in pins and has_added_t_pose(clip):
        first = 1  # `choose_keys` tells of this
    settings = Settings(
        tolerance=tolerance,
        count=count,
        method=method,
        max_angle=max_angle,
        pin=pins,
        start=first,
        end=last,
        unit=unit,
        for_players=False,
    )
    frames = reduce_clip(clip, settings).key_frames or (first, last)
    if methods is None or labels[1:]:
        notice(f"{counted(len(frames), 'key')} chosen to suit {method}; every method is given the same keys")
    return frames
