"""A method's curves fitted straight to whole poses.

It gives what `Sampler` gives for the method's tracks, without making a track for each joint, which on a short
clip or a transition takes longer than all the rest of the scoring.
"""

from functools import lru_cache

import numpy as np

from mocapstudio.interpolation import curves
from mocapstudio.interpolation.choices import Choice
from mocapstudio.interpolation.methods import KeySamples, Method
from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats, Ints, frozen_ints
from mocapstudio.model.animation import Curve
from mocapstudio.model.channels import POSITIONS, ROTATIONS
from mocapstudio.model.clip import Clip
from mocapstudio.model.coordinates import Transforms
from mocapstudio.model.skeleton import Skeleton


@lru_cache(maxsize=16)
def _moving(skeleton: Skeleton) -> Ints | None:
    """The nodes with position channels; None unless the skeleton just turns and moves, with no limits."""
    is_plain = {channel for _, channel in skeleton.columns} <= {*POSITIONS, *ROTATIONS}
    nodes = sorted({node for node, channel in skeleton.columns if channel.moves})
    is_plain = is_plain and not any(joint.limits for joint in skeleton.joints)
    return frozen_ints(nodes) if is_plain and nodes and len(skeleton.turning) else None


_rest = lru_cache(maxsize=16)(Clip.at_rest)


class PoseCurves:
    @staticmethod
    def suits(clip: Clip, choice: Choice) -> bool:
        return type(choice.method) is Method and not choice.translation and _moving(clip.skeleton) is not None

    def __init__(self, keys: KeySamples, choice: Choice) -> None:
        times, poses, _ = keys
        method, self._moving = choice.method, _moving(poses.skeleton)
        self._rest, curve = _rest(poses.skeleton, poses.frame_time), method.curve(choice.settings)
        self.gives_coordinates = method.rotation_curve is None

        def fit(curve: Curve, values: Floats) -> curves.Fitted:
            return curves.fit(curve, curves.Keys(times, np.ascontiguousarray(values), None))

        if method.rotation_curve is None:
            self._values = fit(curve, method.key_coordinates(poses, choice.settings)[..., None])
        else:
            rotations = quaternions.sign_aligned(poses.rotations.take(poses.skeleton.turning, axis=1))
            self._rotations = fit(method.turning_curve(choice.settings), rotations)
            self._values = fit(curve, poses.translations[:, self._moving])

    def at(self, frames: Ints) -> Clip:
        times, rest = frames.astype(np.float64), self._rest
        if self.gives_coordinates:
            return Clip.from_coordinates(rest.skeleton, rest.frame_time, self._values(times)[..., 0])
        rotations = rest.rotations.repeat(len(times), 0)
        translations = rest.translations.repeat(len(times), 0)
        # A quaternion as one item is copied much faster than as four.
        made = np.ascontiguousarray(self._rotations(times))
        rotations.view("V32")[:, rest.skeleton.turning, 0] = made.view("V32")[..., 0]
        translations[:, self._moving] = self._values(times)
        return Clip.from_transforms(rest.skeleton, rest.frame_time, Transforms(rotations, translations, None))
