"""From a take to a clip: each node's channels and rest pose, and the keys that stay keys."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mocapstudio.formats.fbx import curves
from mocapstudio.formats.fbx.spaces import MIRROR, SCALE_NOISE, Posed, axes_of, is_unscaled, posed_nodes
from mocapstudio.formats.fbx.take import SPARSE, Node, Take
from mocapstudio.formats.files import PathLike, located
from mocapstudio.formats.names import unique
from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.animation import Animation, Track
from mocapstudio.model.channels import POSITIONS, SCALES, Channel, rotation_channels
from mocapstudio.model.clip import Clip
from mocapstudio.model.coordinates import Transforms, from_transforms, rest_coordinates, tidied
from mocapstudio.model.skeleton import Joint, Skeleton
from mocapstudio.problems import MocapError, counted, quoted, warn

_LARGEST = 1e30
_TURN_NOISE = 5e-6  # radians: what float32 keys leave
# Radians and centimetres. 3ds Max's plain handles are 0.3332 of a span long, where a hermite's are a third.
_SAME_TURN, _SAME_PLACE = 2e-4, 0.01
_LENGTH_NOISE, _MOST_NOISE_CM = 1e-5, 1e-3  # of the longest offset, and at most


def clip_of(take: Take, path: PathLike) -> tuple[Clip, Animation | None]:
    """The clip, and its sparse keys if it has any."""
    if not 1 / _LARGEST < take.centimetres < _LARGEST:
        raise MocapError(located(path, None, f"its unit is {take.centimetres:g} cm, which cannot be"))
    if not np.linalg.det(axes_of(take)):
        raise MocapError(located(path, None, "its up, front and right axes are not three different ones"))
    nodes = posed_nodes(take)
    for node in nodes:
        if not all(
            (np.abs(part) < _LARGEST).all() for part in (node.translations, node.rotations, node.scales)
        ):
            cause = f"the transform of {quoted(node.name)} is NaN, or too large to compute with"
            raise MocapError(located(path, None, cause))
    longest = max(np.abs(node.translations[:2]).max() for node in nodes)
    noise = min(_LENGTH_NOISE * longest, _MOST_NOISE_CM)
    skeleton = _skeleton(nodes, _names(nodes, path), noise)
    frame_time = 1 / take.rate if take.rate else 0.0
    if not take.frame_count:
        return Clip.from_coordinates(skeleton, frame_time, np.empty((0, len(skeleton.columns)))), None
    if keyed := _keyed(take, nodes, skeleton, noise):
        return keyed
    return Clip.from_coordinates(skeleton, frame_time, _coordinates(nodes, skeleton)), None


def _names(nodes: list[Posed], path: PathLike) -> list[str]:
    names = unique(node.name or "Joint" for node in nodes)
    if renamed := [(node.name, name) for node, name in zip(nodes, names, strict=True) if node.name != name]:
        old, new = renamed[0]
        fault = f"a second joint is named {quoted(old)}" if old else "a joint has no name"
        others = f" ({counted(len(renamed) - 1, 'more joint')} renamed alike)" if renamed[1:] else ""
        warn(located(path, None, f"{fault}, so it is called {quoted(new)}{others}"))
    return names


def _rest_rotation(rotation: Floats) -> tuple[float, float, float, float]:
    rotation = quaternions.normalised(np.round(rotation if rotation[3] >= 0 else -rotation, 14))
    x, y, z, w = (rotation + 0.0).tolist()
    return x, y, z, w


def _skeleton(nodes: list[Posed], names: list[str], noise: float) -> Skeleton:
    places: dict[Posed | None, int] = {None: -1} | {node: place for place, node in enumerate(nodes)}
    parents, joints = {node.parent for node in nodes}, []
    for place, (node, name) in enumerate(zip(nodes, names, strict=True)):
        offset, first = node.translations[:2]
        moves = node.parent is None or np.abs(node.translations[1:] - first).max() > noise
        if not moves and np.abs(offset - first).max() > noise:
            offset = first
        order = node.source.rotation_order if node.source else "XYZ"
        channels = (
            *POSITIONS * bool(moves),
            *rotation_channels(order[::-1]),
            *SCALES * (not is_unscaled(node)),
        )
        is_end_site = (
            bool(node.source and node.source.is_end_site)
            and node not in parents
            and len(channels) == 3
            and quaternions.angle_between(node.rotations, node.rotations[0]).max() <= _TURN_NOISE
        )
        x, y, z = tidied(offset).tolist()
        rest = _rest_rotation(node.rotations[0])
        joints.append(
            Joint(
                place, name, places[node.parent], (x, y, z), channels * (not is_end_site), is_end_site, rest
            )
        )
    return Skeleton(tuple(joints), up="Y")


def _coordinates(nodes: list[Posed], skeleton: Skeleton, guide: Floats | None = None) -> Floats:
    rotations = np.stack([node.rotations[1:] for node in nodes], axis=1)
    translations = np.stack([node.translations[1:] for node in nodes], axis=1)
    is_scaled = any(channel in SCALES for _, channel in skeleton.columns)
    scales = np.stack([node.scales[1:] for node in nodes], axis=1) if is_scaled else None
    return from_transforms(skeleton, Transforms(rotations, translations, scales), guide)


def _keyed(take: Take, nodes: list[Posed], skeleton: Skeleton, noise: float) -> tuple[Clip, Animation] | None:
    """Each curve is tried as a track against the poses that ufbx gave. One that differs is baked."""
    joints, kept = list(skeleton.joints), list[Track]()
    for joint, node in zip(skeleton.joints, nodes, strict=True):
        if node.source is None or not node.source.curves or joint.is_end_site:
            continue
        own = {slot: curves.track_of(take, keys) for slot, keys in node.source.curves.items()}
        tracks = {slot: track for slot, track in own.items() if track}
        for part, channels, values, slack in (
            (0, POSITIONS, node.translations, noise),
            (2, SCALES, node.scales, SCALE_NOISE),
        ):
            candidates = [track for slot, track in tracks.items() if slot[0] == part]
            for channel in set(channels) & set(joint.channels):
                kept += _matching(candidates, joint.id, channel, values[1:, channel.axis], slack)
        if turning := _turning(take, node, node.source, joint, tracks):
            joints[joint.id] = replace(joint, rest_rotation=_rest_rotation(turning[0]))
            kept += turning[1]
    if not kept:
        return None
    skeleton = Skeleton(tuple(joints), up="Y")
    by_column = {skeleton.column_of[track.joint, Channel(track.target)]: track for track in kept}
    played = np.full((take.frame_count, len(skeleton.columns)), np.nan)
    for column, track in by_column.items():
        played[:, column] = curves.on_frames(track, take.frame_count)
    coordinates, rest = _coordinates(nodes, skeleton, played), rest_coordinates(skeleton)
    for column, (place, channel) in enumerate(skeleton.columns):
        if column not in by_column:
            values = coordinates[:, column]
            slack = noise if channel.moves else np.degrees(_TURN_NOISE) if channel.turns else SCALE_NOISE
            played[:, column] = values = values[:1] if np.ptp(values) <= slack else values
            if (values != rest[column]).any():
                by_column[column] = curves.baked(place, channel, values)
    counts = [len(track.times) for track in by_column.values() if len(track.times) > 1]
    if sum(counts) > SPARSE * take.frame_count * len(counts):
        return None
    clip, from_keys = (Clip.from_coordinates(skeleton, 1 / take.rate, each) for each in (coordinates, played))
    if np.linalg.norm(clip.positions() - from_keys.positions(), axis=-1).max() > _SAME_PLACE:
        return None
    in_order = tuple(by_column[column] for column in sorted(by_column))
    return clip, Animation(skeleton, clip.frame_time, take.frame_count, in_order)


def _matching(
    candidates: list[Track], joint: int, channel: Channel, values: Floats, slack: float
) -> Iterator[Track]:
    """The curve that gives these values, once the file's unit, axes, pivots and groups are allowed for."""
    low, high = values.argmin(), values.argmax()
    for track in candidates if values[high] - values[low] > slack else ():
        own = curves.on_frames(track, len(values))
        factor = (values[high] - values[low]) / (own[high] - own[low])
        shift = values[low] - factor * own[low]
        if np.abs(own * factor + shift - values).max() <= max(slack, _SAME_TURN * np.ptp(values)):
            yield curves.on_channel(track, joint, channel, factor, shift)
            return


def _turning(
    take: Take, node: Posed, source: Node, joint: Joint, tracks: dict[tuple[int, int], Track]
) -> tuple[Floats, list[Track]] | None:
    """The rest rotation after which the node's own Euler curves give its rotations, with their tracks."""
    if not any(part == 1 for part, _ in tracks) or not np.isfinite(source.angles).all():
        return None
    signs = -MIRROR if np.linalg.det(axes_of(take)) < 0 else np.ones(3)
    turned, found = quaternions.IDENTITY, []
    for channel in (channel for channel in joint.channels if channel.turns):
        axis = channel.axis
        track = tracks.get((1, axis)) or curves.baked(0, channel, np.array(source.angles[axis : axis + 1]))
        found.append(curves.on_channel(track, joint.id, channel, signs[axis]))
        angles = np.radians(curves.on_frames(found[-1], take.frame_count))
        turn = quaternions.from_rotation_vectors(angles[:, None] * np.eye(3)[axis])
        turned = quaternions.multiply(turned, turn)
    rests = quaternions.multiply(node.rotations[1:], quaternions.conjugate(turned))
    return (rests[0], found) if quaternions.angle_between(rests, rests[0]).max() <= _SAME_TURN else None
