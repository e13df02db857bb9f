"""Mending the glitches and bursts that `find_faults` finds, from the good frames around each."""

from collections import defaultdict

import numpy as np

from mocapstudio.cleaning.revising import editable, revised
from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Bools, Floats, runs_of
from mocapstudio.model import kinematics
from mocapstudio.model.clip import Clip
from mocapstudio.model.coordinates import Transforms
from mocapstudio.model.faults import Faults
from mocapstudio.model.roots import figure_roots
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.model.units import skeleton_span

_LONGEST_CURVED = 2  # frames; the slopes beside a longer burst are often spoilt too
_JOLT = 0.01  # of the skeleton's span: a second difference that shows
_STILL = np.radians(0.01)  # a joint that turns less has only its file's rounding


def without_glitches(clip: Clip, faults: Faults, is_lost: Bools) -> Clip:
    """`is_lost` are the frames on which no joint can be trusted."""
    index = clip.skeleton.index
    spoilt: dict[tuple[int, str], Bools] = defaultdict(lambda: np.zeros(clip.frame_count, bool))
    for glitch in faults.glitches:
        spoilt[index(glitch.joint), glitch.part][glitch.frame] = True
    for burst in faults.bursts:
        spoilt[index(burst.joint), burst.part][burst.start : burst.end + 1] = True
    if is_lost.any():
        for part, values in (("rotation", clip.rotations), ("position", clip.translations)):
            for node in np.flatnonzero((values != values[0]).any(axis=(0, 2))).tolist():
                spoilt[node, part] |= is_lost
    if not spoilt:
        return clip
    transforms, jumps = editable(clip), {(index(it.joint), it.part, it.frame) for it in faults.jumps}
    for (node, part), is_spoilt in spoilt.items():
        values = (transforms.rotations if part == "rotation" else transforms.translations)[:, node]
        is_good = ~is_spoilt & ~np.isnan(values[:, 0])
        is_good[: faults.t_pose] = False
        for run in runs_of(is_spoilt):
            known, outer = [run.start - 1, run.stop], [run.start - 2, run.stop + 1]
            if (
                run.stop - run.start <= _LONGEST_CURVED
                and all(0 <= frame < len(values) and is_good[frame] for frame in outer)
                and not jumps & {(node, part, known[0]), (node, part, outer[1])}
            ):
                known = sorted(known + outer)
            if (values[known[0] : known[-1] + 1] != values[run.start]).any():
                _bridge(values, known, run)
    turned = {node: frames for (node, part), frames in spoilt.items() if part == "rotation"}
    _mend_limbs(clip, transforms, turned)
    return revised(clip, transforms, trusts_angles=False)


def _bridge(values: Floats, known: list[int], run: slice) -> None:
    if values.shape[-1] == 4:
        values[run] = quaternions.normalised(
            polynomial_through(known, quaternions.sign_aligned(values[known]), run)
        )
    else:
        values[run] = polynomial_through(known, values[known], run)


def polynomial_through(frames: list[int], values: Floats, run: slice) -> Floats:
    """The line through two frames' values, or the cubic through four, on the frames of `run`."""
    length = run.stop - run.start
    terms = np.linalg.solve(np.vander((np.array(frames) - run.start) / length), values)
    return np.vander(np.arange(length) / length, len(frames)) @ terms


def _mend_limbs(clip: Clip, mended: Transforms, spoilt: dict[int, Bools]) -> None:
    """A solver that flips a knee turns the thigh and foot to match, so the knee cannot be mended alone.

    Where mending has jolted a limb, all its joints are bridged over those frames, if that is smoother.
    """
    skeleton, least = clip.skeleton, _JOLT * skeleton_span(clip)

    def jolt(transforms: Transforms, limb: list[int], run: slice) -> float:
        around = slice(max(run.start - 2, 0), run.stop + 2)
        part = Transforms(*(None if each is None else each[around] for each in transforms))  # type: ignore[arg-type]
        places = kinematics.world_positions(skeleton, part)[
            :, [c for n in limb for c in skeleton.children[n]]
        ]
        return float(np.linalg.norm(np.diff(places, 2, axis=0), axis=-1).max(initial=0))

    for limb in (limb for limb in _limbs(skeleton) if spoilt.keys() & limb):
        for run in runs_of(np.any([spoilt[node] for node in limb if node in spoilt], axis=0)):
            if (after := jolt(mended, limb, run)) > jolt(clip.transforms, limb, run) + least:
                kept = mended.rotations[run].copy()
                for node in np.intersect1d(limb, skeleton.turning):
                    turns = mended.rotations[run.start - 1 : run.stop + 1, node]
                    if quaternions.angle_between(turns, turns[0]).max() > _STILL:
                        _bridge(mended.rotations[:, node], [run.start - 1, run.stop], run)
                if jolt(mended, limb, run) >= after:
                    mended.rotations[run] = kept


def _limbs(skeleton: Skeleton) -> list[list[int]]:
    """Runs of nodes from one fork to the next."""
    limbs: dict[int, list[int]] = {}
    for node in np.flatnonzero(figure_roots(skeleton) != np.arange(len(skeleton))).tolist():
        parent = int(skeleton.parents[node])
        limbs[node] = limbs.get(parent, []) if len(skeleton.children[parent]) == 1 else []
        limbs[node].append(node)
    return [limb for node, limb in limbs.items() if limb[0] == node]
