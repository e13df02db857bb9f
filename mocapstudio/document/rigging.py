"""The steps that change a clip's skeleton: another rest pose, other names, and another character."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from numbers import Integral
from pathlib import Path

from mocapstudio.formats.files import local, located
from mocapstudio.formats.joint_pairs import NONE, read_map, read_renaming
from mocapstudio.formats.table import input_format
from mocapstudio.model.aligning import world_aligned
from mocapstudio.model.clip import Clip
from mocapstudio.model.up_axis import Axis
from mocapstudio.problems import UsageError, printable, reporting_to, warn

Table = str | tuple[tuple[str, ...], ...]  # a file's path, or its rows
STEPS = ("rest_frame", "rename", "onto", "map")  # as fields of `Reading`


def checked(rest_frame: object, rename: object, onto: object, pairs: object) -> dict[str, object]:
    """As they are kept. Paths are absolute, since workers and saved documents have other working folders."""
    if rest_frame is not None and (isinstance(rest_frame, bool) or not isinstance(rest_frame, Integral)):
        raise UsageError(f"--rest-frame is a frame's number, not {rest_frame!r}")
    if onto is not None and not isinstance(onto, str | os.PathLike):
        raise UsageError(f"--onto is the path of a character's file, not {type(onto).__name__}")
    if pairs is not None and onto is None:
        raise UsageError("--map corrects the match with a character, so it needs --onto")
    frame = None if rest_frame is None else int(rest_frame)
    values = frame, _table(rename, "--rename"), _table(onto, "--onto"), _table(pairs, "--map")
    return dict(zip(STEPS, values, strict=True))


def _table(given: object, flag: str) -> Table | None:
    """From a path, a dictionary or a list of pairs."""
    if given is None:
        return None
    if isinstance(given, str | os.PathLike):
        return os.path.abspath(given)  # noqa: PTH100
    rows = list(given.items()) if isinstance(given, Mapping) else given
    if isinstance(rows, list | tuple) and all(
        isinstance(row, list | tuple) and len(row) in (2, 3) and all(isinstance(c, str | None) for c in row)
        for row in rows
    ):
        return tuple(tuple(NONE if cell is None else cell for cell in row) for row in rows)
    raise UsageError(f"{flag} is a file's path, or pairs of names")


def with_rest_frame(clip: Clip, frame: int) -> Clip:
    """Every world position stays as it is."""
    if clip.skeleton.is_marker_set:
        raise UsageError("--rest-frame is for a skeleton, and markers have no rest pose")
    if not 0 <= frame < clip.frame_count:
        frames = f"frames 0 to {clip.frame_count - 1}" if clip.frame_count else "no frames"
        raise UsageError(f"frame {frame} cannot be the rest pose, since the clip has {frames}")
    return world_aligned(clip, clip.at(slice(frame, frame + 1)))


def renamed(clip: Clip, table: Table) -> Clip:
    old, table = clip.skeleton, str(local(table)) if isinstance(table, str) else table
    names = read_renaming(table, old)
    skeleton = replace(
        old, joints=tuple(replace(j, name=name) for j, name in zip(old.joints, names, strict=True))
    )
    if clip.is_from_coordinates:
        made = Clip.from_coordinates(skeleton, clip.frame_time, clip.coordinates)
    else:
        made = Clip.from_transforms(skeleton, clip.frame_time, clip.transforms, clip.coordinates)
    keys = clip.origin.keys and replace(clip.origin.keys, skeleton=skeleton)
    made.origin = clip.origin._replace(keys=keys, files=(*clip.origin.files, *_files(table)))
    return made


def put_onto(
    clip: Clip, path: Path, table: Table | None, read: Callable[[Path], Clip], up: Axis | None = None
) -> Clip:
    """`clip` on the skeleton in the file `path`."""
    # Most clips are read without these.
    from mocapstudio.retargeting.matching import PARTS
    from mocapstudio.retargeting.transfer import retargeted

    path, table = local(path), str(local(table)) if isinstance(table, str) else table
    if input_format(path).read is None:
        raise UsageError(
            located(path, None, "this is not a file with a skeleton (`convert` makes one of it)")
        )
    warnings = list[str]()
    # What is said of the character's own motion is beside the point.
    with reporting_to(lambda level, message: warnings.extend([message] * (level != "note"))):
        character = read(path)
    for message in warnings:
        warn(message)
    titles = printable(clip.origin.path.name) if clip.origin.path else "the clip", printable(path.name)
    if titles[0] == titles[1]:
        titles = "the clip", "the character"
    pairs = [] if table is None else read_map(table, clip.skeleton, character.skeleton, PARTS)
    made = retargeted(clip, character, pairs, titles, up)
    assert made.origin.match
    files = *clip.origin.files, path, *character.origin.files, *_files(table)
    match = made.origin.match._replace(character=path, clip_unit=clip.origin.unit)
    made.origin = made.origin._replace(files=files, match=match)
    return made


def _files(table: Table | None) -> list[Path]:
    return [Path(table)] if isinstance(table, str) else []
