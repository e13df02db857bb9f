"""When a figure's feet are planted."""

import numpy as np

from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Bools, Ints, frozen_ints, in_chunks, runs_of
from mocapstudio.model.body import FOOT, Body, below_named
from mocapstudio.model.clip import Clip
from mocapstudio.model.roots import in_figures
from mocapstudio.model.units import skeleton_span

_PLANTED_SPEED = 0.12  # of the skeleton's span a second: about 28 cm/s for an adult
_STEADYING_SECONDS = 0.04  # on either side of a frame, over which jitter cancels out
_SHORTEST_CONTACT = 0.08  # seconds; a swinging foot stops for less where it turns back
_FLOOR_GAP = 0.02  # of the skeleton's span


def foot_nodes(body: Body) -> Ints:
    """Every node of the feet, from the ankles down, and any other tip that the figure stands on."""
    skeleton = body.skeleton
    nodes = {node for node, top in enumerate(below_named(skeleton, f"{FOOT}|toe")) if top >= 0}
    if feet := body.feet.tolist():
        low = np.percentile(body.heights, 30, axis=0)
        floor = low[feet].min() + _FLOOR_GAP * skeleton_span(body.motion)
        is_low = (low <= floor) & in_figures(skeleton)
        tips = {*feet, *(tip for tip in skeleton.tips.tolist() if is_low[tip])} - nodes
        nodes |= tips | {int(skeleton.parents[tip]) for tip in tips if skeleton.joints[tip].is_end_site}
    return frozen_ints(sorted(nodes))


def planted_frames(clip: Clip) -> Bools:
    """`(frames, nodes)`: where a node of a foot stays still, on the floor or on anything else."""
    frames, nodes = np.arange(clip.frame_count), foot_nodes(Body(clip))
    planted = np.zeros((len(frames), len(clip.skeleton)), dtype=bool)
    if len(frames) < 2 or not len(nodes):
        return planted
    paths = np.concatenate(
        [clip.at(run).positions()[:, nodes] for run in in_chunks(frames, len(clip.skeleton))]
    )
    longest_step = _PLANTED_SPEED * skeleton_span(clip) * clip.frame_time
    reach = max(round(_STEADYING_SECONDS / clip.frame_time), 1)
    for back, on in ((1, 0), (0, 1), (reach, reach)):
        before, after = np.maximum(frames - back, 0), np.minimum(frames + on, frames[-1])
        moved = paths[after] - paths[before]
        planted[:, nodes] |= np.sqrt(quaternions.dot(moved, moved)) < longest_step * (after - before)[:, None]
    for node in nodes:
        for run in runs_of(planted[:, node]):
            planted[run, node] = run.stop - run.start >= min(_SHORTEST_CONTACT / clip.frame_time, len(frames))
    return planted
