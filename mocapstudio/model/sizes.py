"""How much motion may be asked for, by a file or by an option. It is checked before the memory is taken."""

from mocapstudio.problems import UsageError, counted

MAX_NODES = 10_000
MAX_FRAMES = 10_000_000
MAX_POSES = 50_000_000  # frames times nodes, of 80 bytes each, that a file holds outright
MAX_MADE_POSES = 5_000_000  # those that a few keys may ask for, which take some 200 bytes each to work out
MAX_RESAMPLED_POSES = 10_000_000
MAX_NUMBER = 1e100  # in motion made elsewhere: its errors are squared, and must not overflow


def too_large(frames: int, nodes: int, most: int = MAX_POSES) -> str | None:
    """Why this much motion is refused, if it is."""
    if nodes > MAX_NODES:
        return f"it has {nodes:,} nodes, and the limit is {MAX_NODES:,}"
    if frames * nodes > most:
        size = f"{counted(frames, 'frame')} of {counted(nodes, 'node')}"
        return f"{size} exceed the limit of {most:,} for their product"
    if frames > MAX_FRAMES:
        return f"{frames:,} frames exceed the limit of {MAX_FRAMES:,}"
    return None


def check_resampled_size(fps: float, frames: int, old_frames: int, nodes: int) -> None:
    """A clip that is already long may still double its rate."""
    if frames > 2 * old_frames and (cause := too_large(frames, nodes, MAX_RESAMPLED_POSES)):
        raise UsageError(f"at {fps:,g} fps there would be too many frames: {cause}")
