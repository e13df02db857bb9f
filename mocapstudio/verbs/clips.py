"""Opening and saving clips, whatever their format."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mocapstudio.document.capture import Reading
from mocapstudio.files.opening import open_source
from mocapstudio.formats.files import PathLike
from mocapstudio.interpolation.sampling import sample
from mocapstudio.model.animation import Animation
from mocapstudio.model.clip import Clip
from mocapstudio.problems import UsageError
from mocapstudio.verbs.arguments import key_frames, reads_clips

if TYPE_CHECKING:
    from mocapstudio.reduction.result import FittedKeys
    from mocapstudio.rig.figure import Figure

    Saved = Clip | Animation | FittedKeys | Figure


@reads_clips
def load(path: PathLike, **reading: Any) -> Clip:
    """Read a file of any format, or the motion of a saved document. A bad one raises `MocapError`.

    A doubtful one gives a `MocapWarning`.

    `fps` overrides the file's rate. `positions` says whether position channels replace a joint's OFFSET
    or add to it. `encoding` is that of the joint names. `repair` fills NaN and infinity from the
    neighbouring frames. `animation` names one of a file's several. `skeleton` is the file that AMC motion or
    arrays go with, and `layout` says what arrays hold, as in `from_arrays`.
    """
    return open_source(path, Reading(**reading)).whole


def save(clip: "Saved", path: PathLike, *, unit: str | float | None = None) -> None:
    """Write `clip` as `.bvh`, `.glb`, `.gltf`, `.fbx` or `.npz`. If that fails, an earlier file stays whole.

    `unit` is the clip's unit: 'mm', 'cm', 'dm', 'm', 'in', 'cmu' or a number of centimetres. glTF is in
    metres, so without it the unit is guessed from the skeleton's size. With it, `.npz` is in centimetres.

    An animation is sampled first. A reduction keeps its sparse keys in glTF, FBX and `.csv`, and is refused
    if the file would not hold its bounds. A figure gives one frame of its pose, or all of itself as `.json`.
    """
    # `load` need not wait for these.
    from mocapstudio.document.figure_files import save_figure
    from mocapstudio.files.characters.writing import is_character
    from mocapstudio.files.reductions import write_reduction
    from mocapstudio.reduction.result import FittedKeys
    from mocapstudio.rig.figure import Figure
    from mocapstudio.verbs.character_reduction import CharacterReduction
    from mocapstudio.verbs.convert import convert

    if isinstance(clip, Figure) and Path(path).suffix.lower() == ".json":
        save_figure(clip, path)
    elif isinstance(clip, Clip | Animation):
        motion = sample(clip) if isinstance(clip, Animation) else clip.at(slice(None))
        motion.origin = motion.origin._replace(path=None)  # saving a clip over its own file is meant
        convert(motion, path, unit=unit)
    elif isinstance(clip, CharacterReduction) and is_character(path):
        clip._save(Path(path))
    elif isinstance(clip, FittedKeys):
        write_reduction(clip, path, unit)
    elif isinstance(held := getattr(clip, "clip", None), Clip):
        save(held, path, unit=unit)
    else:
        raise UsageError(
            f"give a clip, an animation, a reduction or a figure, and then a path, not {type(clip).__name__}"
        )


def stand_in(value: Any, wanted: Any) -> Any:
    """What a public function's argument means, when it is not of the type `wanted`; else None."""
    is_path = isinstance(value, str | os.PathLike) and "\0" not in os.fsdecode(value)
    if wanted == Iterable[int] and is_path:
        return key_frames(value)[0]
    if wanted is Clip and is_path:
        return load(value)
    if wanted in (Clip, Animation):
        held = getattr(value, "clip", None) or getattr(value, "animation", value)  # of a figure or a result
        held = sample(held) if wanted is Clip and isinstance(held, Animation) else held
        return held if isinstance(held, wanted) else None
    return None
