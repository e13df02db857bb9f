"""How much motion a file may ask for. Readers check before they take the memory."""

import contextlib
from pathlib import Path

from mocapstudio.formats.files import PathLike, located
from mocapstudio.model.sizes import MAX_MADE_POSES, MAX_POSES, too_large
from mocapstudio.problems import MocapError

MAX_FILE_BYTES = 2 << 30
_POSES_A_BYTE = 100  # far more than the most reduced and compressed capture has


def check_size(path: PathLike, frames: int, nodes: int) -> None:
    """A few keys can ask for any number of frames, so a small file has a lower limit."""
    most = MAX_POSES
    with contextlib.suppress(OSError, ValueError):
        if frames * nodes > MAX_MADE_POSES and Path(path).is_file():
            most = min(max(_POSES_A_BYTE * Path(path).stat().st_size, MAX_MADE_POSES), MAX_POSES)
    if cause := too_large(frames, nodes, most):
        raise MocapError(located(path, None, cause))
