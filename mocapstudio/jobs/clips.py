"""Opening and saving clips, whatever their format."""

from pathlib import Path
from typing import Literal

from mocapstudio.document.capture import Reading
from mocapstudio.formats.files import PathLike
from mocapstudio.jobs.opening import read_clip
from mocapstudio.model.clip import Clip


def load(
    path: PathLike,
    *,
    fps: float | None = None,
    positions: Literal["replace", "add"] = "replace",
    encoding: str | None = None,
    repair: bool = False,
) -> Clip:
    """Read a BVH file, or the motion of a saved document. A bad one raises `MocapError`.

    A doubtful one gives a `MocapWarning`.

    `fps` overrides the file's rate. `positions` says whether position channels replace a joint's OFFSET
    or add to it. `encoding` is that of the joint names. `repair` fills NaN and infinity from the
    neighbouring frames.
    """
    return read_clip(Path(path), Reading(fps, positions, encoding, repair))


def save(clip: Clip, path: PathLike, *, unit: str | float | None = None) -> None:
    """Write `clip` as `.bvh`, `.glb`, `.gltf` or `.npz`. If that fails, an earlier file stays whole.

    `unit` is the clip's unit: 'mm', 'cm', 'dm', 'm', 'in', 'cmu' or a number of centimetres. glTF is in
    metres, so without it the unit is guessed from the skeleton's size. With it, `.npz` is in centimetres.
    """
    from mocapstudio.jobs.converting import ConvertOptions, export_clip  # `load` need not wait for it

    export_clip(clip, path, ConvertOptions(unit=unit))
