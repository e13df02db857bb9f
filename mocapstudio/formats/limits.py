"""How much motion a file may ask for. Readers check before they take the memory."""

from mocapstudio.formats.files import PathLike, located
from mocapstudio.problems import MocapError, counted

MAX_FILE_BYTES = 2 << 30
MAX_NODES = 10_000
MAX_POSES = 50_000_000  # frames times nodes, of 80 bytes each


def check_size(path: PathLike, frames: int, nodes: int) -> None:
    if nodes > MAX_NODES:
        raise MocapError(located(path, None, f"it has {nodes:,} nodes, and the limit is {MAX_NODES:,}"))
    if frames * nodes > MAX_POSES:
        size = f"{counted(frames, 'frame')} of {counted(nodes, 'node')}"
        raise MocapError(located(path, None, f"{size} exceed the limit of {MAX_POSES:,} for their product"))
