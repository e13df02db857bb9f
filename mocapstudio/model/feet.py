"""When a figure's feet are planted."""

import numpy as np

from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Bools, Floats, Ints, frozen_ints, in_chunks, runs_of
from mocapstudio.model.body import FOOT, Body, below_named
from mocapstudio.model.clip import Clip
from mocapstudio.model.roots import in_figures
from mocapstudio.model.t_pose import has_added_t_pose
from mocapstudio.model.units import skeleton_span

_PLANTED_SPEED = 0.12  # of the skeleton's span a second: about 28 cm/s for an adult
_STEADYING_SECONDS = 0.04  # on either side of a frame, over which jitter cancels out
_SHORTEST_CONTACT = 0.08  # seconds; a swinging foot stops for less where it turns back
_FLOOR_GAP = 0.02  # of the skeleton's span
_SKATING = 0.6  # of the hips' speed; a foot that swings is faster than they are
_UNSTEADY = 0.2  # of that speed: how far a skate may vary
_STANDING_PERCENTILE = 20  # of a node's heights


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


def separate_feet(body: Body) -> list[list[int]]:
    """`foot_nodes`, foot by foot, each with its ankle first."""
    feet: dict[int, list[int]] = {}
    for node in foot_nodes(body).tolist():
        feet[node] = feet.get(int(body.skeleton.parents[node]), [])
        feet[node].append(node)
    return [foot for node, foot in feet.items() if foot[0] == node]


def contact_frames(clip: Clip, up: Floats) -> Bools:
    """`(frames, nodes)`: where a node of a foot is meant to stay still, even if the whole foot skates.

    That is where it is planted, and where its foot is low, level and much slower than the hips.
    """
    contacts, body, first = planted_frames(clip), Body(clip), int(has_added_t_pose(clip))
    contacts[:first] = False
    if clip.frame_count - first < 2:
        return contacts
    positions, span = clip.positions()[first:], skeleton_span(clip)
    frames, reach = np.arange(len(positions)), max(round(_STEADYING_SECONDS / 2 / clip.frame_time), 1)
    before, after = np.maximum(frames - reach, 0), np.minimum(frames + reach, frames[-1])
    seconds, still = ((after - before) * clip.frame_time)[:, None, None], _PLANTED_SPEED * span
    for foot in separate_feet(body):
        paths = positions[:, [body.roots[foot[0]], *foot]]
        hips, speeds = np.split((paths[after] - paths[before]) / seconds, [1], axis=1)
        heights = paths[:, 1:] @ up
        is_low = heights < np.percentile(heights, _STANDING_PERCENTILE, axis=0) + _FLOOR_GAP * span
        slides = speeds[frames, np.linalg.norm(speeds, axis=-1).argmin(axis=1)] * (up == 0)
        pace = np.linalg.norm(hips * (up == 0), axis=-1)
        skates = np.linalg.norm(slides, axis=-1) < _SKATING * pace[:, 0]
        for run in runs_of(skates & is_low.any(axis=1)):
            # A skate is steady, unlike the slowing of a foot that lands.
            besides = np.linalg.norm(speeds[run] - np.median(slides[run], axis=0), axis=-1)
            contacts[first:][run, foot] |= is_low[run] & (besides < np.maximum(still, _UNSTEADY * pace[run]))
    brief = _SHORTEST_CONTACT / clip.frame_time
    for column in (contacts[first:, n] for n in foot_nodes(body)):
        for run in runs_of(~column):
            column[run] = run.stop - run.start < brief / 2 and 0 < run.start < run.stop < len(column)
        for run in runs_of(column):
            column[run] = run.stop - run.start >= min(brief, len(column))
    return contacts


def planted_frames(clip: Clip, feet: Ints | None = None) -> Bools:
    """`(frames, nodes)`: where a node of a foot stays still, on the floor or on anything else."""
    frames, nodes = np.arange(clip.frame_count), foot_nodes(Body(clip)) if feet is None else feet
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
