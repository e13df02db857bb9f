"""Reading each format at about 10 MB and at a tenth of that: the time, and how time and memory grow."""

import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

import mocapstudio
from mocapstudio.problems import reporting_to, silent
from tests.support import acclaim
from tools.benchmarks._clips import timed_clip

BYTES, MOST_SECONDS, MOST_GROWTH = 10e6, 1.0, 15.0
BOUNDED = ".glb", ".gltf", ".amc"


def write(clip, frames, path):
    if path.suffix == ".amc":
        path.with_suffix(".asf").write_text(acclaim.asf_text())
        path.write_text(acclaim.amc_text(acclaim.motion(frames)))
        return
    part = clip.at(1 + np.arange(frames) % (clip.frame_count - 1))
    if path.suffix in (".trc", ".c3d", ".csv"):
        mocapstudio.trace(part, path, joints="all")
    else:
        mocapstudio.save(part, path)


def measured(path):
    """The least of five times, and the peak of memory in this process."""
    times = []
    for _ in range(5):
        began = time.perf_counter()
        mocapstudio.load(path)
        times.append(time.perf_counter() - began)
    tracemalloc.start()
    mocapstudio.load(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(times), peak


def main():
    clip, missed = mocapstudio.load(timed_clip()), False
    print("format     MB   seconds   at 10× the length: time  memory")
    with tempfile.TemporaryDirectory() as folder, reporting_to(silent):
        for suffix in (".bvh", ".glb", ".gltf", ".fbx", ".amc", ".c3d", ".trc", ".npz", ".csv"):
            write(clip, 1000, path := Path(folder, f"clip{suffix}"))
            frames, results = int(1000 * BYTES / path.stat().st_size), []
            for count in (frames // 10, frames):
                write(clip, count, path)
                results.append(measured(path))
            seconds, (slower, larger) = results[1][0], np.divide(results[1], results[0])
            is_missed = max(slower, larger) > MOST_GROWTH or (suffix in BOUNDED and seconds > MOST_SECONDS)
            missed |= is_missed
            verdict = "  MISSED" if is_missed else ""
            size = path.stat().st_size / 1e6
            print(f"{suffix:<7}{size:6.1f}{seconds:10.3f}{slower:25.1f}×{larger:7.1f}×{verdict}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
