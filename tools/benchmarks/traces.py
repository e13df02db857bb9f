"""What each of `trace`'s steps costs beside a plain trace, and how its time and memory grow with length."""

import tempfile
import time
import tracemalloc
from pathlib import Path
from typing import Any

import numpy as np

import mocapstudio
from mocapstudio.problems import reporting_to, silent
from tools.benchmarks._clips import timed_clip

STEPS: dict[str, dict[str, Any]] = {
    "plain": {},
    "--filter 6 --accelerations": {"filter": 6, "accelerations": True},
    "--filter auto": {"filter": "auto"},
    "--resample 100": {"resample": 100},
    "--angles": {"angles": True},
    "--relative-to Hips": {"relative_to": "Hips"},
    "--events": {"output": None, "events": "events.csv"},
    "--cycles": {"cycles": True},
    "--cycles --plot, 4 joints": {"output": None, "cycles": True, "plot": "cycles.png", "joints": "*Leg"},
}
LONGER = 10


def run(clip: mocapstudio.Clip, step: dict[str, Any], folder: Path) -> float:
    """Seconds of CPU, on all threads."""
    options = {"output": "traces.csv", "joints": "all"} | step
    options |= {name: folder / options[name] for name in ("output", "events", "plot") if options.get(name)}
    began = time.process_time()
    mocapstudio.trace(clip, **options)
    return time.process_time() - began


def peak_megabytes(clip: mocapstudio.Clip, step: dict[str, Any], folder: Path) -> float:
    tracemalloc.start()
    run(clip, step, folder)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main() -> None:
    clip = mocapstudio.load(timed_clip())
    long = clip.at(np.tile(np.arange(1, clip.frame_count), LONGER))
    print(f"Every node of {clip.frame_count:,} frames, to CSV, and then of a clip {LONGER} times as long.\n")
    print(f"{'':28}{'CPU s':>7}{'× plain':>9}{'long ÷ short':>14}{'peak MB':>9}{'long':>6}")
    with tempfile.TemporaryDirectory() as name, reporting_to(silent):
        folder, plain = Path(name), 0.0
        for title, step in STEPS.items():
            seconds = min(run(clip, step, folder) for _ in range(3))
            growth, plain = run(long, step, folder) / seconds, plain or seconds
            short_peak, long_peak = (peak_megabytes(each, step, folder) for each in (clip, long))
            ratios = f"{seconds / plain:9.1f}{growth:14.1f}"
            print(f"{title:28}{seconds:7.3f}{ratios}{short_peak:9.0f}{long_peak:6.0f}")


if __name__ == "__main__":
    main()
