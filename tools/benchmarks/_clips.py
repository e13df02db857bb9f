"""The clip that speed is measured on, at any length."""

import itertools
import os
import re
from pathlib import Path

from mocapstudio.files.samples import sample_path

LONG = 100_000


def timed_clip() -> Path:
    """CMU 01_01, or with no real clips, a synthetic sample."""
    real = Path(os.environ.get("MOCAPSTUDIO_CORPUS", ""), "cmu", "01_01.bvh")
    if real.is_file():
        return real.resolve()
    print("MOCAPSTUDIO_CORPUS holds no cmu/01_01.bvh, so this is a short synthetic clip.\n")
    return sample_path("walk")


def tiled(source: Path, frames: int, folder: Path) -> Path:
    """A copy of `source` with its rows, byte for byte, repeated up to `frames`."""
    header, rows = re.split(rb"(?<=Frame Time:)", source.read_bytes())
    frame_time, *lines = rows.splitlines(keepends=True)
    path = folder / f"tiled-{frames}.bvh"
    with path.open("wb") as stream:
        stream.write(re.sub(rb"Frames:\s*\d+", b"Frames: %d" % frames, header) + frame_time)
        stream.writelines(itertools.islice(itertools.cycle(filter(bytes.strip, lines)), frames))
    return path
