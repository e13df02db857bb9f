"""Writing a clip as BVH."""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from mocapstudio.formats.bvh.plain import as_plain_bvh
from mocapstudio.formats.files import PathLike, located, replacing, write_pieces
from mocapstudio.formats.number_rows import exact_rows
from mocapstudio.formats.table import REDUCED_BVH_MARK
from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import frozen_ints
from mocapstudio.maths.threads import worked_ahead
from mocapstudio.model.channels import POSITIONS, SCALES, Channel, rotation_channels
from mocapstudio.model.clip import Clip
from mocapstudio.model.coordinates import to_transforms
from mocapstudio.model.reshaping import with_channels
from mocapstudio.model.skeleton import Joint, Skeleton
from mocapstudio.model.units import Unit
from mocapstudio.problems import MocapError, counted, notice, quoted

_VALUES_A_CHUNK = 30_000
_DEEPEST_INDENT = 64  # tabs; a chain thousands of joints deep would otherwise be mostly indent


def write_motion(clip: Clip, path: PathLike, unit: Unit | None, first_frame: int) -> None:
    write_bvh(as_plain_bvh(clip), path)  # BVH has a place for neither


def write_bvh(clip: Clip, path: PathLike, is_reduced: bool = False) -> None:
    frame_time = _number(clip.origin.frame_time or clip.frame_time)
    if is_reduced:
        frame_time = _marked(frame_time)
    clip = with_channels_that_fit(clip)
    skeleton, coordinates = clip.skeleton, clip.coordinates
    if not np.isfinite(coordinates).all():
        raise MocapError(located(path, None, "the motion contains NaN or infinity, so it is not written"))
    order = list(skeleton.depth_first())
    columns = frozen_ints(
        [skeleton.column_of[node, channel] for node in order for channel in skeleton.joints[node].channels]
    )
    header = list(_hierarchy_lines(skeleton, order))
    if clip.frame_time:
        header += ["MOTION", f"Frames: {clip.frame_count}", f"Frame Time: {frame_time}"]
    with replacing(path) as temporary, temporary.open("wb") as stream:
        stream.write(("\n".join(header) + "\n").encode())
        step = max(1, _VALUES_A_CHUNK // max(len(columns), 1))
        chunks = (coordinates[first : first + step] for first in range(0, clip.frame_count, step))
        write_pieces(stream, worked_ahead(lambda rows: exact_rows(rows.take(columns, axis=1)), chunks))


def _marked(frame_time: str) -> str:
    return (frame_time if "." in frame_time else f"{frame_time}.").ljust(21, "0") + REDUCED_BVH_MARK


def mark_as_ours(path: Path) -> None:
    """Gives a file that we have just written the mark of a reduction, so that its batch can be run again."""
    with replacing(path) as temporary, path.open("rb") as source, temporary.open("wb") as stream:
        for line in source:
            if line.startswith(b"Frame Time: "):
                stream.write(f"Frame Time: {_marked(line.split()[-1].decode())}\n".encode())
                break
            stream.write(line)
        shutil.copyfileobj(source, stream)


def _number(value: float) -> str:
    return np.format_float_positional(value + 0.0, trim="-") if abs(value) < 1e16 else repr(value)


def _hierarchy_lines(skeleton: Skeleton, order: list[int]) -> Iterator[str]:
    def indented(depth: int, line: str) -> str:
        return "\t" * min(depth, _DEEPEST_INDENT) + line

    yield "HIERARCHY"
    for node, following in zip(order, [*order[1:], None], strict=True):
        joint, depth = skeleton.joints[node], int(skeleton.depths[node])
        name = " ".join(joint.name.split("\n")).replace("\r", " ")
        yield indented(depth, "End Site" if joint.is_end_site else f"{'JOINT' if depth else 'ROOT'} {name}")
        yield indented(depth, "{")
        yield indented(depth + 1, "OFFSET " + " ".join(map(_number, joint.offset)))
        if not joint.is_end_site:
            yield indented(depth + 1, " ".join(["CHANNELS", str(len(joint.channels)), *joint.channels]))
        next_depth = 0 if following is None else skeleton.depths[following]
        for closing in range(depth, next_depth - 1, -1):
            yield indented(closing, "}")


def with_channels_that_fit(clip: Clip) -> Clip:
    """`clip`, with more channels on any joint whose motion its own BVH channels cannot hold.

    Slerp, for one, carries a joint that has two rotation channels off their two axes.
    """
    skeleton = clip.skeleton
    has_own_axes = any(c.axis < 0 for _, c in skeleton.columns) or skeleton.rest_rotations[:, :3].any()
    if clip.is_from_coordinates and not has_own_axes:
        return clip
    wanted, held = clip.transforms, to_transforms(skeleton, clip.coordinates)
    turns = quaternions.angle_between(wanted.rotations, held.rotations) > 1e-7
    moves = ~np.isclose(wanted.translations, held.translations, rtol=1e-9, atol=1e-8)
    scales = np.zeros_like(moves)
    if wanted.scales is not None:
        scales = ~np.isclose(wanted.scales, 1.0 if held.scales is None else held.scales)
    joints = tuple(
        _widened(joint, *(bool(unheld[:, node].any()) for unheld in (turns, moves, scales)))
        for node, joint in enumerate(skeleton.joints)
    )
    if joints == skeleton.joints:
        return clip
    changed = [
        new.name for old, new in zip(skeleton.joints, joints, strict=True) if old.channels != new.channels
    ]
    if changed and not has_own_axes:
        others = f" and {counted(len(changed) - 1, 'other')}" if changed[1:] else ""
        notice(f"joint {quoted(changed[0])}{others} moved outside their channels, so they were given more")
    return with_channels(clip, joints)


def _widened(joint: Joint, turns: bool, moves: bool, scales: bool) -> Joint:
    channels = [channel for channel in joint.channels if channel.axis >= 0]
    if moves or Channel.SLIDE in joint.channels:
        channels[:0] = [channel for channel in POSITIONS if channel not in channels]
    if turns or Channel.ANGLE in joint.channels or any(joint.rest_rotation[:3]):
        channels += [channel for channel in rotation_channels("ZXY") if channel not in channels]
    if scales:
        channels += [channel for channel in SCALES if channel not in channels]
    if tuple(channels) == joint.channels and not any(joint.rest_rotation[:3]):
        return joint
    # An End Site can hold only an offset, so one that needs channels becomes a joint.
    return replace(
        joint, channels=tuple(channels), is_end_site=False, rest_rotation=(0.0, 0.0, 0.0, 1.0), limits=None
    )
