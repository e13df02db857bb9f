"""Reading poses from a `.npz` file: the one that `convert` writes, or just a model's arrays."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from mocapstudio.formats.arrays.archives import Archive
from mocapstudio.formats.files import PathLike, located
from mocapstudio.formats.limits import check_size
from mocapstudio.formats.npz import FORMAT_VERSION
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.channels import POSITIONS, ROTATIONS, Channel
from mocapstudio.model.clip import Clip, Origin
from mocapstudio.model.marker_sets import marker_clip
from mocapstudio.model.rates import standard_frame_time
from mocapstudio.model.skeleton import Joint, Skeleton
from mocapstudio.model.units import parse_unit
from mocapstudio.problems import MocapError

_OF_A_WHOLE_CLIP = "names", "parents", "offsets", "end_sites", "channels", "channel_nodes", "channel_names"


@dataclass(frozen=True, eq=False, kw_only=True)
class Poses:
    """Local transforms of named or unnamed nodes. None is for what the file does not say."""

    rotations: Floats  # (frames, nodes, 4)
    translations: Floats  # (frames, nodes, 3), or (frames, 3) for the root alone
    scales: Floats | None = None
    positions: Floats | None = None
    names: tuple[str, ...] | None = None
    parents: tuple[int, ...] | None = None
    offsets: Floats | None = None
    frame_time: float | None = None
    first_frame: int = 0
    unit: str | None = None  # if its lengths were converted from the source's
    others: Mapping[str, np.ndarray] = field(default_factory=dict)  # every array, by its name


def read_npz(path: PathLike, arrays: Mapping[str, np.ndarray] | None = None) -> Poses:
    def refusal(cause: str) -> MocapError:
        return MocapError(located(path, None, cause))

    arrays = Archive(path) if arrays is None else arrays

    def numbers(name: str, *shapes: tuple[int, ...]) -> Floats | None:
        if (array := arrays.get(name)) is None:
            return None
        if array.dtype.kind not in "fiu" or array.shape not in shapes:
            wanted = " or ".join(map(str, shapes))
            raise refusal(f"'{name}' must be numbers of the shape {wanted}, not {array.shape}")
        if not np.isfinite(array).all() and not (name in ("translations", "positions") and "gaps" in arrays):
            raise refusal(f"'{name}' holds NaN or infinity")
        return array.astype(np.float64)

    if (version := numbers("format_version", ())) is not None and version > FORMAT_VERSION:
        raise refusal(f"this is format version {version:g}, from a newer mocapstudio; upgrade to read it")
    if missing := [name for name in ("rotations", "translations") if name not in arrays]:
        raise refusal(f"there is no array '{missing[0]}' (it has {', '.join(arrays) or 'none'})")
    if (shape := arrays["rotations"].shape)[2:] != (4,):
        raise refusal(f"'rotations' must be xyzw quaternions of the shape (frames, nodes, 4), not {shape}")
    frames, nodes = shape[:2]
    rotations = numbers("rotations", shape)
    translations = numbers("translations", (frames, nodes, 3), (frames, 3))
    assert rotations is not None and translations is not None
    names, parents = arrays.get("names"), numbers("parents", (nodes,))
    if names is not None and (names.dtype.kind != "U" or names.shape != (nodes,)):
        raise refusal(f"'names' must be {nodes} strings, one for each node")
    frame_time, first_frame = numbers("frame_time", ()), numbers("first_frame", ())
    return Poses(
        rotations=rotations,
        translations=translations,
        scales=numbers("scales", (frames, nodes, 3)),
        positions=numbers("positions", (frames, nodes, 3)),
        names=None if names is None else tuple(names.tolist()),
        parents=None if parents is None else tuple(map(int, parents)),
        offsets=numbers("offsets", (nodes, 3)),
        frame_time=None if frame_time is None else float(frame_time),
        first_frame=0 if first_frame is None else int(first_frame),
        unit=None if (unit := str(arrays.get("unit", "file"))) == "file" else unit,
        others=arrays,
    )


def is_whole_clip(arrays: Archive) -> bool:
    """Whether the file has its own skeleton, as `convert` writes it."""
    return all(name in arrays for name in _OF_A_WHOLE_CLIP)


def whole_clip(path: PathLike, arrays: Archive, fps: float | None) -> Clip:
    poses = read_npz(path, arrays)
    if fps is None and poses.frame_time is None:
        raise MocapError(located(path, None, "it states no frame rate (--fps gives it)"))
    check_size(path, *poses.rotations.shape[:2])
    try:
        frame_time = 1 / fps if fps else poses.frame_time and standard_frame_time(poses.frame_time)
        clip = _clip(poses, frame_time or 0.0)
        clip.origin = Origin(Path(path).stem, None, Path(path), poses.unit and parse_unit(poses.unit).name)
    except (ValueError, IndexError, TypeError) as error:
        raise MocapError(located(path, None, f"its arrays do not make a clip: {error}")) from None
    return clip


def _clip(poses: Poses, frame_time: float) -> Clip:
    assert poses.names is not None and poses.parents is not None and poses.offsets is not None
    arrays, channels = poses.others, [list[Channel]() for _ in poses.names]
    for node, name in zip(arrays["channel_nodes"].tolist(), arrays["channel_names"].tolist(), strict=True):
        # The file has no place for a hinge's or a slide's own axis.
        channels[node] += {"angle": ROTATIONS, "slide": POSITIONS}.get(str(name).lower(), [Channel(name)])
    rests = arrays.get("rest_rotations", np.tile([0.0, 0, 0, 1], (len(channels), 1))).astype(
        float, casting="same_kind"
    )
    if rests.shape != (len(channels), 4) or not np.allclose(np.linalg.norm(rests, axis=1), 1):
        raise ValueError("'rest_rotations' must be a unit quaternion for each node")
    facts = poses.names, poses.parents, poses.offsets.tolist(), channels, arrays["end_sites"].tolist()
    up = str(arrays["up"]) if "up" in arrays and re.fullmatch("-?[XYZ]", str(arrays["up"])) else None
    skeleton = Skeleton(
        tuple(
            Joint(
                node, name, parent, tuple(offset), tuple(own), bool(is_end_site), tuple(rests[node].tolist())
            )
            for node, (name, parent, offset, own, is_end_site) in enumerate(zip(*facts, strict=True))
        ),
        up,
    )
    if "gaps" in arrays and poses.translations.ndim == 3 and not np.isinf(poses.translations).any():
        return marker_clip(poses.names, frame_time, poses.translations, up)
    clip = Clip(skeleton, frame_time, poses.rotations, poses.translations, poses.scales)
    # The channels keep the winding of angles, and stand if they are the very same motion.
    if (coordinates := arrays["channels"].astype(float, casting="same_kind")).shape == (
        clip.frame_count,
        len(skeleton.columns),
    ):
        wound = Clip.from_coordinates(skeleton, frame_time, coordinates)
        stated = poses.rotations, poses.translations, poses.scales
        if all(np.array_equal(ours, theirs) for ours, theirs in zip(wound.transforms, stated, strict=True)):  # type: ignore[arg-type]
            return wound
    return clip
