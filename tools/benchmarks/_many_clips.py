"""`mocapstudio evaluate` on ten times the clips: its time and its memory."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import mocapstudio
from tools.benchmarks._running import run

FEW, MANY, FRAMES = 100, 1000, 120
MOST_TIME, MOST_MEMORY = 11.0, 1.1  # the ratios of many to few
MODEL = Path(__file__).parents[2] / "docs" / "slerp_model.py"


def write_clips(folder, count):
    """Synthetic, and all different: pieces of the walk, each shaken a little."""
    walk, rng = mocapstudio.load(mocapstudio.sample_path("walk")), np.random.default_rng(0)
    folder.mkdir(parents=True)
    for number, first in enumerate(rng.integers(0, walk.frame_count - FRAMES, count)):
        values = walk.coordinates[first : first + FRAMES]
        values = (values + rng.normal(0, 0.1, values.shape)).round(4)
        clip = mocapstudio.Clip.from_coordinates(walk.skeleton, walk.frame_time, values)
        mocapstudio.save(clip, folder / f"{number:04}.bvh")


def jobs(folder, count):
    def measured(*flags):
        return run(None, "evaluate", folder / "clips", "--every", "8,32", "--strict", *flags)[:3]

    write_clips(folder / "clips", count)
    methods = "--methods", "quat-slerp,quat-cubic"
    found = {
        "two methods": measured(*methods, "-o", folder / "plain"),
        "--export-tasks": measured("--export-tasks", folder / "tasks"),
    }
    subprocess.run([sys.executable, MODEL, folder / "tasks", folder / "answers"], check=True)
    for name in ("with a --prediction", "that again, from the cache"):
        found[name] = measured(*methods, "--prediction", f"net={folder / 'answers'}", "-o", folder / "scored")
    return found


def main():
    with tempfile.TemporaryDirectory() as scratch:
        _, few, many = (jobs(Path(scratch, str(count)), count) for count in (2, FEW, MANY))  # 2 warm it up
    print(f"{FEW} synthetic clips of {FRAMES} frames, then {MANY:,}, at two spacings; whole processes\n")
    print(f"{'':28}{'seconds':>24}{'CPU seconds':>24}{'peak MB':>24}")
    is_met = True
    for name in few:
        pairs = zip(few[name], many[name], strict=True)
        print(f"{name:28}" + "".join(f"{a:9.1f}{b:7.1f}{b / a:7.2f}×" for a, b in pairs))
        seconds, _, memory = np.divide(many[name], few[name])
        is_met &= seconds <= MOST_TIME and memory <= MOST_MEMORY
    print(f"{'target':28}{MOST_TIME:23.2f}×{MOST_MEMORY:47.2f}×")
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())
