"""Reading an animation of a .glb, .gltf or .vrma file as a clip, in centimetres."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from mocapstudio.formats.animations import animation_names, chosen_animation
from mocapstudio.formats.files import PathLike, located
from mocapstudio.formats.gltf.asset import Asset
from mocapstudio.formats.gltf.hierarchy import SCALE_NOISE, Hierarchy, humanoid_bones, moved_by
from mocapstudio.formats.gltf.samplers import Keys
from mocapstudio.formats.gltf.timing import Grid, grid_of
from mocapstudio.formats.limits import check_size
from mocapstudio.interpolation.baking import CUBIC, LINEAR, STEP
from mocapstudio.interpolation.sampling import Sampler
from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.animation import Animation, Part, Track
from mocapstudio.model.channels import POSITIONS, SCALES, rotation_channels
from mocapstudio.model.clip import Clip, Origin
from mocapstudio.model.coordinates import Transforms
from mocapstudio.model.kinematics import world_matrices
from mocapstudio.model.skeleton import Joint, Skeleton
from mocapstudio.problems import notice, quoted, warn

_TURNS = rotation_channels("ZXY")
_LENGTH_NOISE = 1e-6  # of a translation, within which it is the offset


def read_gltf(path: PathLike, *, fps: float | None = None, animation: str | None = None) -> Clip:
    """`fps` is the rate at which the keys are sampled, in place of the one that they lie on."""
    asset = Asset(path)
    hierarchy, names = Hierarchy(asset), animation_names([each.name for each in asset.document.animations])
    origin = Origin(
        Path(path).stem, None, Path(path), "cm", asset.buffer_files, names, humanoid=humanoid_bones(asset)
    )
    index = chosen_animation(path, names, animation)
    if index is None or not asset.document.animations[index].channels:
        clip = _skeleton_alone(hierarchy, 1 / fps if fps else 0.0)
        clip.origin = origin._replace(animation=None if index is None else names[index])
        return clip
    channels, grid = read_channels(asset, hierarchy, index, fps)
    if not channels:
        cause = f"animation {quoted(names[index])} moves no joint, but only morph weights or the like"
        notice(located(path, None, cause))
    elif not grid.holds_keys:
        cause = f"its keys lie on no grid of frames, so they are sampled at {1 / grid.frame_time:g} fps"
        notice(located(path, None, f"{cause} (--fps sets another rate)"))
    keys, rate = as_animation(hierarchy, channels, grid), 1 / grid.frame_time
    if fps is None and abs(rate - round(rate)) < 1e-4 * rate:  # times made from a rounded 0.008333
        keys = replace(keys, frame_time=1 / round(rate))
    clip = Sampler(keys).at(np.arange(grid.frame_count))
    is_sparse = any(1 < len(t.times) < grid.frame_count or t.curve == CUBIC for t in keys.tracks)
    clip.origin = origin._replace(animation=names[index], keys=keys if is_sparse else None)
    return clip


def read_channels(
    asset: Asset, hierarchy: Hierarchy, index: int, fps: float | None = None
) -> tuple[dict[tuple[int, Part], Keys], Grid]:
    """The channels of an animation that move the skeleton, by node and part, and the frames of them all."""
    animation = asset.document.animations[index]
    times: dict[int, Floats] = {}
    channels: dict[tuple[int, Part], Keys] = {}
    for channel in animation.channels:
        sampler = asset.entry(animation.samplers, channel.sampler, "sampler")
        if sampler.input not in times:
            times[sampler.input] = key_times(asset, sampler.input)
        if (target := moved_by(channel)) is None or target[0] not in hierarchy.place:
            continue
        what = f"the {target[1]} keys of {quoted(hierarchy.names[hierarchy.place[target[0]]])}"
        if sampler.interpolation not in ("LINEAR", "STEP", "CUBICSPLINE"):
            raise asset.refusal(f"{what} have the unknown interpolation {quoted(sampler.interpolation)}")
        seconds, each = times[sampler.input], 3 if sampler.interpolation == "CUBICSPLINE" else 1
        if (count := asset.accessor(sampler.output).count) != each * len(seconds):
            raise asset.refusal(f"{what} have {count:,} values, and their times need {each * len(seconds):,}")
        values = asset.numbers(sampler.output, "VEC4" if target[1] is Part.ROTATION else "VEC3", what)
        rows = values.reshape(len(seconds), each, -1)
        if target[1] is Part.ROTATION and not rows[:, each // 2].any(axis=1).all():
            raise asset.refusal(f"{what} hold a quaternion of zeros, which is no rotation")
        if target[1] is Part.ROTATION and each == 1:
            rows = quaternions.normalised(rows)
        if target in channels:
            warn(located(asset.path, None, f"{what} are given twice, and the later ones are read"))
        channels[target] = Keys(seconds, rows, sampler.interpolation)
    stated = animation.extras.get("fps") if isinstance(animation.extras, dict) else None
    grid = grid_of(list(times.values()), fps, stated if isinstance(stated, int | float) else None)
    check_size(asset.path, grid.frame_count, len(hierarchy.nodes))
    return channels, grid


def key_times(asset: Asset, accessor: int) -> Floats:
    seconds = asset.numbers(accessor, "SCALAR", "key times")[:, 0]
    if not len(seconds) or (seconds[1:] < seconds[:-1]).any():
        raise asset.refusal(f"the key times in accessor {accessor} are missing or go backwards")
    return seconds


def as_animation(
    hierarchy: Hierarchy, channels: Mapping[tuple[int, Part], Keys], grid: Grid, exact: bool = False
) -> Animation:
    """Unless it is to be `exact`, keys all but on a frame are put there, and noise about rest is dropped."""
    tracks = {
        (node, part): _track(
            node, part, keys, hierarchy.factors[part][hierarchy.place[node]], grid, not exact
        )
        for (node, part), keys in channels.items()
    }
    for node, scale in zip(hierarchy.nodes, hierarchy.rest[Part.SCALE], strict=True):
        # A joint has no rest scale.
        tracks.setdefault(
            (node, Part.SCALE), Track(node, Part.SCALE, np.zeros(1), scale[None], LINEAR[Part.SCALE])
        )
    tracks = {key: track for key, track in tracks.items() if not is_at_rest(hierarchy, track, not exact)}
    return Animation(_skeleton(hierarchy, tracks), grid.frame_time, grid.frame_count, tuple(tracks.values()))


def _track(node: int, part: Part, keys: Keys, factor: float, grid: Grid, snap: bool) -> Track:
    is_step = keys.interpolation == "STEP"
    frames, rows = grid.frames(keys.seconds, snap or is_step), keys.rows * factor
    if (repeats := frames[1:] == frames[:-1]).any():  # two keys at one time are a jump
        ends = ~(np.append(False, repeats) & np.append(repeats, False))
        frames, rows = (frames - np.append(repeats, False) * 1e-6)[ends], rows[ends]
        rising = frames > np.maximum.accumulate(np.append(-np.inf, frames[:-1]))
        frames, rows = frames[rising], rows[rising]
    values = rows[:, rows.shape[1] // 2]
    if (
        keys.interpolation == "CUBICSPLINE"
        and len(frames) > 1
        and (rows[:, ::2].any() or (values != values[0]).any())
    ):
        return Track(node, part, frames, values, CUBIC, rows[:, ::2] * grid.frame_time)
    if (values == values[0]).all():
        return Track(node, part, np.zeros(1), values[:1], LINEAR[part])
    return Track(node, part, frames, values, STEP if is_step else LINEAR[part])


def is_at_rest(hierarchy: Hierarchy, track: Track, but_for_noise: bool = True) -> bool:
    """Exporters key every part of every joint, with rounding noise on those that do not move."""
    part = Part(track.target)
    rest = 1.0 if part is Part.SCALE else hierarchy.rest[part][hierarchy.place[track.joint]]
    noise = {Part.SCALE: SCALE_NOISE, Part.TRANSLATION: _LENGTH_NOISE * np.abs(rest).max()}.get(part, 1e-7)
    bends = 0.0 if track.tangents is None else np.abs(track.tangents).max() * np.diff(track.times).max()
    return bool(np.abs(track.values - rest).max() + bends <= noise * but_for_noise)


def _skeleton(hierarchy: Hierarchy, tracks: Mapping[tuple[int, Part], Track]) -> Skeleton:
    joints, names, has_children = [], hierarchy.names, set(hierarchy.parents)
    offsets, rotations = (hierarchy.rest[part].tolist() for part in (Part.TRANSLATION, Part.ROTATION))
    for place, (node, parent) in enumerate(zip(hierarchy.nodes, hierarchy.parents, strict=True)):
        turns, moves, scales = ((node, part) in tracks for part in Part)
        is_end_site = (
            parent >= 0
            and not (turns or moves or scales or place in has_children)
            and names[place].startswith(names[parent])
            and bool(re.fullmatch(r"_end(_?\d+)?", names[place].removeprefix(names[parent]), re.I))
        )
        channels = () if is_end_site else (*POSITIONS * (moves or parent < 0), *_TURNS, *SCALES * scales)
        offset, rotation = tuple(offsets[place]), tuple(rotations[place])
        joints.append(Joint(node, names[place], parent, offset, channels, is_end_site, rotation))
    return Skeleton(tuple(joints), up="Y")


@np.errstate(all="ignore")
def _skeleton_alone(hierarchy: Hierarchy, frame_time: float) -> Clip:
    """With no frames to hold an uneven or mirrored scale, the offsets are given its effect."""
    skeleton, rest = _skeleton(hierarchy, {}), Transforms(*(hierarchy.rest[part][None] for part in Part))
    if np.abs(hierarchy.rest[Part.SCALE] - 1).max() > SCALE_NOISE:
        places = world_matrices(skeleton, rest)[0, :, :, 3]
        turned = world_matrices(skeleton, rest._replace(scales=None))[0, skeleton.parents, :, :3]
        offsets = np.einsum("nji,nj->ni", turned, places - places[skeleton.parents])
        joints = (
            replace(joint, offset=tuple(offset)) if joint.parent >= 0 else joint
            for joint, offset in zip(skeleton.joints, np.nan_to_num(offsets).tolist(), strict=True)
        )
        skeleton = Skeleton(tuple(joints), up="Y")
    return Clip.from_coordinates(skeleton, frame_time, np.empty((0, len(skeleton.columns))))
