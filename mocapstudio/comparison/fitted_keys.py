"""Keys chosen for a tolerance or a count, which every method then shares."""

from collections.abc import Sequence
from typing import Any

from mocapstudio.interpolation.keying import frame_range
from mocapstudio.interpolation.methods import DEFAULT_METHOD
from mocapstudio.model.clip import Clip
from mocapstudio.model.t_pose import has_added_t_pose
from mocapstudio.reduction.settings import Settings


def method_to_suit(labels: Sequence[str]) -> str:
    return DEFAULT_METHOD if DEFAULT_METHOD in labels else labels[0]


def fitted_keys(
    clip: Clip, start: int | None, end: int | None, pins: Sequence[int] = (), **goal: Any
) -> list[int]:
    """The best whole poses. `goal` holds the method, the unit and how far to reduce, as in `Settings`."""
    from mocapstudio.reduction.reduce import reduce_clip  # a plain job need not wait for it

    first, last = frame_range(clip, start, end)
    if start is None and last > 0 and 0 not in pins and has_added_t_pose(clip):
        first = 1  # `choose_keys` tells of this
    settings = Settings(**goal, pin=tuple(pins), start=first, end=last, for_players=False)
    return list(reduce_clip(clip, settings).key_frames or (first, last))
