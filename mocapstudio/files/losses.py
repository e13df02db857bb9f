"""Saying what an output has no place for."""

from pathlib import Path

from mocapstudio.formats.files import PathLike
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.problems import counted, notice


def tell_of_limits(skeleton: Skeleton, output: PathLike) -> None:
    if count := sum(joint.limits is not None for joint in skeleton.joints):
        cause = f"{Path(output).name} has no place for the limits of {counted(count, 'joint')}"
        notice(f"{cause}; the figure's own file keeps them")
