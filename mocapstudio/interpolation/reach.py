"""Where a method's motion can change when its keys do."""

import numpy as np

from mocapstudio.interpolation import curves
from mocapstudio.interpolation.choices import Choice
from mocapstudio.interpolation.methods import Method
from mocapstudio.maths.arrays import Bools, Floats, Ints, frozen
from mocapstudio.model.skeleton import Skeleton

EVERYWHERE = frozen([[-np.inf, np.inf]])
_MOST_SPANS = 64  # a new spacing leaves little worth keeping


def changed_spans(choice: Choice, skeleton: Skeleton, old_keys: Ints, new_keys: Ints) -> Floats:
    """Rows of a first and a last frame, outside which the two sets of keys give the same poses."""
    if (reach := _reach(choice, skeleton)) is None:
        return EVERYWHERE
    kept = np.concatenate([[-np.inf], np.intersect1d(old_keys, new_keys), [np.inf]])
    after = np.unique(kept.searchsorted(np.setxor1d(old_keys, new_keys)))
    if len(after) > _MOST_SPANS:
        return EVERYWHERE
    return kept[np.clip(np.column_stack([after - 1 - reach, after + reach]), 0, len(kept) - 1)]


def within(spans: Floats, frames: Ints) -> Bools:
    return np.any((spans[:, :1] <= frames) & (frames <= spans[:, 1:]), axis=0)


def _reach(choice: Choice, skeleton: Skeleton) -> int | None:
    # A plugin or a network may use any key, and limits make the whole turns since the first key count.
    if type(method := choice.method) is not Method or any(joint.limits for joint in skeleton.joints):
        return None
    names = [method.value_curve, "natural" if choice.translation == "cubic" else "linear"]
    names += [method.turning_curve(choice.settings).name] if method.rotation_curve else []
    reaches = [reach for name in names if (reach := curves.reach(name)) is not None]
    # A marker's missing keys are made up from others, however far off, and a curve goes on through those.
    if len(reaches) < len(names) or (skeleton.is_marker_set and max(reaches)):
        return None
    return max(reaches)
