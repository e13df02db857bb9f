"""The Butterworth filter on a whole clip."""

from mocapstudio.cleaning.revising import editable, revised
from mocapstudio.maths import quaternions
from mocapstudio.maths.filtering import check_cutoff, choose_cutoff, low_pass
from mocapstudio.model.clip import Clip
from mocapstudio.model.t_pose import first_moving_frame


def best_cutoff(clip: Clip) -> float:
    """By the world positions, in which a joint's noise counts as much as it shows."""
    return choose_cutoff(clip.positions()[first_moving_frame(clip) :], 1 / clip.frame_time)


def filtered(clip: Clip, cutoff: float) -> Clip:
    """A rotation is filtered as a quaternion of continuous sign, so no choice of axes or order has a say."""
    rate, first, transforms = 1 / clip.frame_time, first_moving_frame(clip), editable(clip)
    check_cutoff(cutoff, rate)
    for values in (part[first:] for part in transforms if part is not None):
        is_rotation = values.shape[-1] == 4
        varies = (values != values[:1]).any(axis=0)
        if is_rotation:
            nodes = varies.any(axis=-1)
            values[:, nodes] = low_pass(quaternions.sign_aligned(values[:, nodes]), cutoff, rate)
        else:
            values[:, varies] = low_pass(values[:, varies], cutoff, rate)
    return revised(clip, transforms)
