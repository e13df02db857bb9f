"""Opening and saving clips, whatever their format."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from mocapstudio.document.capture import Reading
from mocapstudio.files.opening import read_clip
from mocapstudio.formats.files import PathLike
from mocapstudio.interpolation.sampling import sample
from mocapstudio.model.animation import Animation
from mocapstudio.model.clip import Clip

if TYPE_CHECKING:
    from mocapstudio.reduction.result import Reduction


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


def save(clip: "Clip | Animation | Reduction", path: PathLike, *, unit: str | float | None = None) -> None:
    """Write `clip` as `.bvh`, `.glb`, `.gltf` or `.npz`. If that fails, an earlier file stays whole.

    `unit` is the clip's unit: 'mm', 'cm', 'dm', 'm', 'in', 'cmu' or a number of centimetres. glTF is in
    metres, so without it the unit is guessed from the skeleton's size. With it, `.npz` is in centimetres.

    An animation is sampled first. A reduction keeps its sparse keys in glTF and in `.csv`, and is refused
    if the file would not hold its bounds.
    """
    # `load` need not wait for these.
    from mocapstudio.verbs.convert import ConvertOptions, export_clip

    if not isinstance(clip, Clip | Animation):
        from mocapstudio.files.reductions import write_reduction

        write_reduction(clip, path, unit)
        return
    export_clip(sample(clip) if isinstance(clip, Animation) else clip, path, ConvertOptions(unit=unit))
