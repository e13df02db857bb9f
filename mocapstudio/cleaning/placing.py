"""Moving a whole clip: onto a floor, or against its own travel."""

from dataclasses import replace

import numpy as np

from mocapstudio.cleaning.revising import editable, revised
from mocapstudio.maths.arrays import Floats, Ints, in_chunks
from mocapstudio.maths.filtering import low_pass
from mocapstudio.model.body import Body
from mocapstudio.model.channels import POSITIONS
from mocapstudio.model.clip import Clip
from mocapstudio.model.feet import foot_nodes
from mocapstudio.model.marker_sets import gathered
from mocapstudio.model.reshaping import with_channels
from mocapstudio.model.roots import figure_roots, in_figures, main_root
from mocapstudio.model.skeleton import lineage
from mocapstudio.model.t_pose import first_moving_frame
from mocapstudio.model.units import skeleton_span
from mocapstudio.problems import UsageError, quoted

_TRAVEL_HERTZ = 0.4  # a stride's sway is faster, and a change of course slower
_WIDEST_SWAY = 0.03  # of the skeleton's span: 7 cm for an adult
_LOWEST_PERCENTILE = 5  # so that a moment's dip does not lift all the rest


def on_floor(clip: Clip, height: float, up: Floats) -> Clip:
    """Raised or lowered as a whole, so that the feet stand at `height`."""
    heights = gathered(clip.at(slice(first_moving_frame(clip), None))).positions() @ up
    figure = np.flatnonzero(in_figures(clip.skeleton))
    if clip.skeleton.is_marker_set and len(moving := np.flatnonzero(np.ptp(heights, axis=0))):
        figure = moving  # and not the corners of force plates
    lowest = heights[:, figure].min(axis=1)
    floor = np.percentile(lowest, _LOWEST_PERCENTILE)
    if not clip.skeleton.is_marker_set and len(feet := foot_nodes(Body(clip))):
        # A hand may reach through the floor, but a figure that lies rests on its back.
        floor = min(np.percentile(heights[:, feet].min(axis=1), _LOWEST_PERCENTILE), np.median(lowest))
    return _shifted(clip, np.tile((height - floor) * up, (clip.frame_count, 1)))


def in_place(clip: Clip, up: Floats) -> Clip:
    """Without its travel along the floor. The hips keep their height, their turns and a little sway."""
    first, rate = first_moving_frame(clip), 1 / clip.frame_time
    path = centre_path(clip)[first:] * (up == 0)
    sway = path - np.linspace(path[0], path[-1], len(path))
    if rate > 4 * _TRAVEL_HERTZ:
        reach = min(round(3 * rate / _TRAVEL_HERTZ), 10 * len(path))  # for the filter to settle
        padded = np.pad(sway, ((reach, reach), (0, 0)), "reflect", reflect_type="odd")
        sway = sway - low_pass(padded, _TRAVEL_HERTZ, rate)[reach : reach + len(path)]
        sway -= np.linspace(sway[0], sway[-1], len(sway))
    widest, sizes = _WIDEST_SWAY * skeleton_span(clip), np.linalg.norm(sway, axis=1, keepdims=True)
    sway *= widest / np.maximum(np.hypot(widest, sizes), 1e-300)
    return _shifted(clip, np.pad(path[0] + sway - path, ((first, 0), (0, 0))))


def centre_path(clip: Clip) -> Floats:
    """`(frames, 3)`: of the hips, or of the middle of a marker set."""
    if not clip.skeleton.is_marker_set:
        return clip.positions()[:, main_root(clip.skeleton)]
    # By the markers' steps, since their middle would leap whenever one vanished.
    positions = clip.translations
    steps = np.diff(positions[:, (np.abs(np.diff(positions, axis=0)) > 0).any(axis=(0, 2))], axis=0)
    mean_steps = np.nansum(steps, axis=1) / np.maximum((~np.isnan(steps)).sum(axis=1), 1)
    start = gathered(clip.at(slice(0, 1))).translations[0].mean(axis=0)
    return start + np.cumsum(np.pad(mean_steps, ((1, 0), (0, 0))), axis=0)


def into_parent(clip: Clip, node: int, vectors: Floats) -> Floats:
    """World vectors, one a frame, as changes to the node's translation."""
    if (parent := clip.skeleton.parents[node]) < 0:
        return vectors
    runs = in_chunks(np.arange(clip.frame_count), len(clip.skeleton))
    spaces = np.concatenate([clip.at(run).world_matrices()[:, parent, :, :3] for run in runs])
    if (spaces == spaces[0]).all():
        return vectors @ np.linalg.pinv(spaces[0]).T
    return (np.linalg.pinv(spaces) @ vectors[..., None])[..., 0]


def carriers(clip: Clip) -> list[int]:
    """The nodes whose translations carry everything about: for each figure, its hips or a node above them."""
    skeleton, roots = clip.skeleton, np.unique(figure_roots(clip.skeleton))
    if skeleton.is_marker_set:
        return roots.tolist()
    positions = clip.at(_sample(clip)).positions()
    bones = positions - np.where(skeleton.parents[:, None] < 0, 0.0, positions[:, skeleton.parents])
    travel, ways = np.ptp(bones, axis=0).sum(axis=-1), {}
    for root in np.setdiff1d(roots, skeleton.parents[roots]).tolist():
        way = lineage(skeleton.parents, root)[::-1]
        free = [node for node in way if set(POSITIONS) <= set(skeleton.joints[node].channels)]
        if free or in_figures(skeleton)[root]:
            carrier = max(free or [root], key=travel.__getitem__)
            ways[carrier] = way[way.index(carrier) + 1 :]
    return [carrier for carrier, above in ways.items() if ways.keys().isdisjoint(above)]


def _sample(clip: Clip) -> Ints:
    return np.linspace(0, clip.frame_count - 1, 50).astype(int)


def _shifted(clip: Clip, shifts: Floats) -> Clip:
    if np.abs(shifts).max() < 1e-9:
        return clip
    nodes, joints, origin = carriers(clip), list(clip.skeleton.joints), clip.origin
    for node in nodes:
        if not set(POSITIONS) <= set(own := joints[node].channels):
            if any(channel.axis < 0 for channel in own):
                raise UsageError(
                    f"the root {quoted(joints[node].name)} is a hinge or a slide, so it cannot be moved"
                )
            joints[node] = replace(joints[node], channels=(*POSITIONS, *(c for c in own if not c.moves)))
    clip = with_channels(clip, tuple(joints))
    clip.origin, transforms = origin, editable(clip)
    for node in nodes:
        transforms.translations[:, node] += into_parent(clip, node, shifts)
    return revised(clip, transforms)
