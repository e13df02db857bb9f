"""Keyframe reduction against its targets: keys kept, time, and growth with the length of the clip."""

import gzip
import os
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

import mocapstudio
from mocapstudio import reduce
from mocapstudio.reduction.settings import CURVES

CLIPS = ("02_02", "124_01", "02_09", "124_07", "01_01")
# Settings, and the most that the mean share of keys may be, in percent.
CASES = {
    "linear": ({}, 3.9),
    "smooth": ({"curve": "smooth"}, 3.3),
    "cubic": ({"curve": "cubic"}, 2.4),
    "linear, shell 3cm": ({"shell": "3cm"}, None),
    "linear, planted 2mm": ({"planted": "2mm"}, None),
    "poses, slerp, 180°": ({"mode": "poses", "max_angle": 180}, 12.8),
    "poses, rational, 180°": ({"method": "quat-rational", "max_angle": 180}, None),
    "poses, cardinal, 180°": ({"method": "euler-cardinal", "max_angle": 180}, None),
}
TIMES_LONGER = 10
MOST_WEB_BYTES = 150_000


def load_clips():
    """The clips without their T-pose, and their unit. With no real clips, the synthetic samples."""
    folder = Path(os.environ.get("MOCAPSTUDIO_CORPUS", ""), "cmu")
    if all((folder / f"{name}.bvh").is_file() for name in CLIPS):
        return {name: mocapstudio.load(folder / f"{name}.bvh").at(slice(1, None)) for name in CLIPS}, "cmu"
    print(f"MOCAPSTUDIO_CORPUS holds no cmu/{CLIPS[0]}.bvh and the rest: synthetic clips, and no targets.\n")
    return {name: mocapstudio.load(mocapstudio.sample_path(name)) for name in ("cartwheel", "walk")}, None


def timed(clip, repeats, **settings):
    """The seconds of each run."""
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        reduce(clip, "1cm", **settings)
        seconds.append(time.perf_counter() - began)
    return seconds


def peak_megabytes(clip, **settings):
    fresh = mocapstudio.Clip.from_coordinates(clip.skeleton, clip.frame_time, clip.coordinates)
    tracemalloc.start()
    reduce(fresh, "1cm", **settings)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def lengthened(clip):
    """The clip played forward and back in turn, so that it has no jump."""
    passes = [clip.coordinates[:: -1 if number % 2 else 1] for number in range(TIMES_LONGER)]
    return mocapstudio.Clip.from_coordinates(clip.skeleton, clip.frame_time, np.concatenate(passes))


def main():
    clips, unit = load_clips()
    longest_name, longest = list(clips.items())[-1]
    missed = False
    print(f"Keys kept within 1 cm, in percent; numbers stored, in percent; seconds on {longest_name}\n")
    print(f"{'':24}" + "".join(f"{name:>10}" for name in (*clips, "mean", "target", "numbers", "seconds")))
    for label, (settings, target) in CASES.items():
        results = [reduce(clip, "1cm", unit=unit, **settings) for clip in clips.values()]
        shares = [100 * result.key_share for result in results]
        numbers = [100 * r.numbers / c.coordinates.size for r, c in zip(results, clips.values(), strict=True)]
        seconds = min(timed(longest, 3, unit=unit, **settings))
        verdict = (
            "" if not (target and unit) else f"{'≤' if np.mean(shares) <= target else 'MISSED'} {target}"
        )
        missed |= "MISSED" in verdict
        cells = "".join(f"{share:10.2f}" for share in (*shares, np.mean(shares)))
        print(f"{label:24}{cells}{verdict:>10}{np.mean(numbers):10.1f}{seconds:10.2f}", flush=True)

    print("\nThe files together, in kB\n")
    with tempfile.TemporaryDirectory() as folder:
        for label, settings in (
            ("every frame", None),
            *((c, {"curve": c}) for c in CURVES),
            ("web", {"player": "web"}),
        ):
            contents = []
            for clip in clips.values():
                motion = clip if settings is None else reduce(clip, "1cm", unit=unit, **settings)
                mocapstudio.save(motion, path := Path(folder, "clip.glb"), unit=unit)
                contents.append(path.read_bytes())
            size, gzipped = sum(map(len, contents)), sum(len(gzip.compress(content)) for content in contents)
            print(f"{label:24}{size / 1000:10.1f}{gzipped / 1000:10.1f} gzipped", flush=True)
        missed |= bool(unit) and size > MOST_WEB_BYTES

    long = lengthened(longest)
    print(f"\nFrom {longest.frame_count:,} frames to {long.frame_count:,}\n")
    print(f"{'':24}{'seconds':>24}{'peak MB':>24}")
    for label in ("linear", "smooth", "cubic", "poses, slerp, 180°"):
        settings = CASES[label][0] | {"unit": unit}
        # As many short runs as make one long one, so that both meet the same noise.
        seconds = np.mean(timed(longest, TIMES_LONGER, **settings)), timed(long, 1, **settings)[0]
        memory = peak_megabytes(longest, **settings), peak_megabytes(long, **settings)
        cells = (
            f"{a:.{places}f} → {b:.{places}f} ({b / a:.1f}×)"
            for (a, b), places in ((seconds, 2), (memory, 0))
        )
        print(f"{label:24}" + "".join(f"{cell:>24}" for cell in cells), flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
