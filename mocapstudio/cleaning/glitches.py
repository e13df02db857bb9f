"""Mending the glitches and bursts that `find_faults` finds, from the good frames around each."""

from collections import defaultdict

import numpy as np

from mocapstudio.cleaning.revising import editable, revised
from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Bools, Floats, runs_of
from mocapstudio.model.clip import Clip
from mocapstudio.model.faults import Faults

_LONGEST_CURVED = 2  # frames; the slopes beside a longer burst are often spoilt too


def without_glitches(clip: Clip, faults: Faults) -> Clip:
    spoilt: dict[tuple[str, str], Bools] = defaultdict(lambda: np.zeros(clip.frame_count, bool))
    for glitch in faults.glitches:
        spoilt[glitch.joint, glitch.part][glitch.frame] = True
    for burst in faults.bursts:
        spoilt[burst.joint, burst.part][burst.start : burst.end + 1] = True
    if not spoilt:
        return clip
    transforms, jumps = editable(clip), {(it.joint, it.part, it.frame) for it in faults.jumps}
    for (joint, part), is_spoilt in spoilt.items():
        parts = transforms.rotations if part == "rotation" else transforms.translations
        values = parts[:, clip.skeleton.index(joint)]
        is_good = ~is_spoilt & ~np.isnan(values[:, 0])
        is_good[: faults.t_pose] = False
        for run in runs_of(is_spoilt):
            known = [run.start - 1, run.stop]
            outer = [run.start - 2, run.stop + 1]
            if (
                run.stop - run.start <= _LONGEST_CURVED
                and all(0 <= frame < len(values) and is_good[frame] for frame in outer)
                and not jumps & {(joint, part, known[0]), (joint, part, outer[1])}
            ):
                known = sorted(known + outer)
            around = quaternions.sign_aligned(values[known]) if part == "rotation" else values[known]
            values[run] = polynomial_through(known, around, run)
    return revised(clip, transforms, trusts_angles=False)


def polynomial_through(frames: list[int], values: Floats, run: slice) -> Floats:
    """The line through two frames' values, or the cubic through four, on the frames of `run`."""
    length = run.stop - run.start
    terms = np.linalg.solve(np.vander((np.array(frames) - run.start) / length), values)
    return np.vander(np.arange(length) / length, len(frames)) @ terms
