"""Opening and saving clips, whatever their format."""

from typing import Literal

from mocapstudio.formats.bvh.reading import read_bvh
from mocapstudio.formats.bvh.writing import write_bvh
from mocapstudio.formats.files import PathLike, output_suffix
from mocapstudio.model.clip import Clip


def load(
    path: PathLike,
    *,
    fps: float | None = None,
    positions: Literal["replace", "add"] = "replace",
    encoding: str | None = None,
    repair: bool = False,
) -> Clip:
    """Read a BVH file. A bad one raises `MocapError`; a doubtful one gives a `MocapWarning`.

    `fps` overrides the file's rate. `positions` says whether position channels replace a joint's OFFSET
    or add to it. `encoding` is that of the joint names. `repair` fills NaN and infinity from the
    neighbouring frames.
    """
    return read_bvh(path, fps=fps, positions=positions, encoding=encoding, repair=repair)


def save(clip: Clip, path: PathLike) -> None:
    """Write `clip` as a `.bvh` file. If that fails, an earlier file of the same name stays whole."""
    output_suffix(path, [".bvh"])
    write_bvh(clip, path)
