"""Marker request files: one marker a line, `name joint x y z`."""

import shlex

from mocapstudio.formats import text
from mocapstudio.formats.files import PathLike, located, read_bytes
from mocapstudio.model.markers import Marker
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.problems import MocapError, UsageError, quoted, warn

MAX_BYTES = 16 << 20


def read_markers(path: PathLike, skeleton: Skeleton, encoding: str | None = None) -> tuple[Marker, ...]:
    """The file's markers. One that cannot be used is skipped with a warning."""
    markers = []
    for number, line in enumerate(text.decode(read_bytes(path, MAX_BYTES), path, encoding).splitlines(), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        try:
            name, joint, *numbers = shlex.split(line)
            x, y, z = map(float, numbers or (0, 0, 0))
            markers.append(Marker(name, skeleton.joints[skeleton.index(joint)].id, (x, y, z)))
        except UsageError as error:
            warn(located(path, number, f"marker {quoted(name)} is skipped: {error}"))
        except ValueError:
            warn(located(path, number, "this line is skipped: it is not 'name joint x y z'"))
    if not markers:
        raise MocapError(located(path, None, "the file has no usable marker"))
    return tuple(markers)
