"""Reading poses from a `.npz` file: the one that `convert` writes, or just a model's arrays."""

import io
import zipfile
import zlib
from dataclasses import dataclass

import numpy as np

from mocapstudio.formats.files import PathLike, located, read_bytes
from mocapstudio.formats.npz import FORMAT_VERSION
from mocapstudio.maths.arrays import Floats
from mocapstudio.problems import MocapError

_MAX_BYTES = 4 << 30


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
    has_own_unit: bool = False  # whether its lengths were converted from the source's


def read_npz(path: PathLike) -> Poses:
    def refusal(cause: str) -> MocapError:
        return MocapError(located(path, None, cause))

    try:
        with np.lib.npyio.NpzFile(io.BytesIO(read_bytes(path, _MAX_BYTES))) as archive:
            arrays = {name: np.asarray(archive[name]) for name in archive.files}
    except (ValueError, OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
        raise refusal("this is not a whole .npz file of plain arrays, as numpy.savez writes") from None

    def numbers(name: str, *shapes: tuple[int, ...]) -> Floats | None:
        if (array := arrays.get(name)) is None:
            return None
        if array.dtype.kind not in "fiu" or array.shape not in shapes:
            wanted = " or ".join(map(str, shapes))
            raise refusal(f"'{name}' must be numbers of the shape {wanted}, not {array.shape}")
        if not np.isfinite(array).all():
            raise refusal(f"'{name}' holds NaN or infinity")
        return array.astype(np.float64)

    if (version := numbers("format_version", ())) is not None and version > FORMAT_VERSION:
        raise refusal(f"this is format version {version:g}, from a newer mocapstudio; upgrade to read it")
    if missing := [name for name in ("rotations", "translations") if name not in arrays]:
        raise refusal(f"there is no array '{missing[0]}' (it has {', '.join(arrays) or 'none'})")
    if (shape := arrays["rotations"].shape)[2:] != (4,):
        raise refusal(f"'rotations' must be xyzw quaternions of the shape (frames, nodes, 4), not {shape}")
    frames, nodes = shape[:2]
    rotations, translations = (
        numbers("rotations", shape),
        numbers("translations", (frames, nodes, 3), (frames, 3)),
    )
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
        has_own_unit=str(arrays.get("unit", "file")) != "file",
    )
