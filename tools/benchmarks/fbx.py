"""FBX: the keys that a reduction keeps, its error in real programs, and the time to read and write."""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np

import mocapstudio
from tests.support.real_players import in_blender, in_three
from tools.benchmarks._clips import timed_clip
from tools.benchmarks.reduction import load_clips

MOST_KEYS = 1.25  # times glTF's
MOST_GROWTH = 15  # of the time, for ten times the frames


def cpu_seconds(work, *arguments, **options):
    """With those of its child processes."""
    before = sum(os.times()[:4])
    work(*arguments, **options)
    return sum(os.times()[:4]) - before


def reductions(folder):
    clips, unit = load_clips()
    units = dict.fromkeys(clips, 5.6444 if unit else 1.0)
    for name in ("walk", "cartwheel", "spin"):
        clips[name], units[name] = mocapstudio.load(mocapstudio.sample_path(name)), 1.0
    files = {folder / f"{name}.fbx": clip for name, clip in clips.items()}
    made = {
        path: mocapstudio.reduce(clip, "1cm", unit=units[path.stem], output=path)
        for path, clip in files.items()
    }
    shown = [in_blender(files), in_blender(files, legacy=True), in_three(files)]
    print(
        "at 1 cm     keys % in glTF, in FBX      kB   worst cm in Blender, its older importer, three.js, ufbx"
    )
    is_met = True
    for path, clip in files.items():
        in_gltf, truth = (
            mocapstudio.reduce(clip, "1cm", unit=units[path.stem]),
            clip.positions() * units[path.stem],
        )
        played = [*(100 * each[path].positions[::2] for each in shown), mocapstudio.load(path).positions()]
        worst = [np.linalg.norm(positions - truth, axis=-1).max() for positions in played]
        shares = f"{100 * in_gltf.key_share:16.2f}{100 * made[path].key_share:8.2f}"
        print(
            f"{path.stem:<10}{shares}{made[path].bytes / 1e3:8.0f}   {'  '.join(f'{w:.4f}' for w in worst)}"
        )
        is_met &= max(worst) <= 1 and made[path].keys <= MOST_KEYS * in_gltf.keys
    return is_met


def speed(folder):
    source, path, seconds = mocapstudio.load(timed_clip()), folder / "long.fbx", []
    print("\nframes   MB   CPU seconds to write, to read")
    for frames in (2_000, 20_000):
        clip = source.at(np.arange(frames) % source.frame_count)
        runs = [
            (cpu_seconds(mocapstudio.save, clip, path, unit="cm"), cpu_seconds(mocapstudio.load, path))
            for _ in range(3)
        ]
        seconds.append(np.min(runs, axis=0))
        print(f"{frames:<7,}{path.stat().st_size / 1e6:5.1f}{seconds[-1][0]:8.2f}{seconds[-1][1]:8.2f}")
    return (seconds[1] <= MOST_GROWTH * seconds[0]).all()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not all([reductions(Path(scratch)), speed(Path(scratch))]))
