"""Cleaning: each step's time against the clip's length, and what it achieves on every clip there is."""

import os
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

import mocapstudio
from mocapstudio.maths import quaternions
from mocapstudio.model.clip import Clip
from mocapstudio.model.feet import planted_frames
from mocapstudio.model.marker_sets import bridged, marker_clip
from tools.benchmarks._clips import tiled, timed_clip

STEPS = {
    "repair": {"keep_glitches": False},
    "--filter 6": {"filter": 6},
    "--filter auto": {"filter": "auto"},
    "--lock-feet": {"lock_feet": True},
    "--in-place": {"in_place": True},
    "--loop": {"loop": True},
    "--floor 0": {"floor": 0},
}
TIMES_AS_LONG, MOST_GROWTH, LEAST_CUT = 5, 2.0, 0.8
CORPUS = Path(os.environ.get("MOCAPSTUDIO_CORPUS", "none"))


def seconds(clip, steps, runs):
    """CPU time, of a clip that has worked nothing out yet."""
    times = []
    for _ in range(runs):
        fresh = Clip.from_coordinates(clip.skeleton, clip.frame_time, clip.coordinates)
        began = time.process_time()
        mocapstudio.clean(fresh, **{"keep_glitches": True} | steps)
        times.append(time.process_time() - began)
    return min(times)


def speed():
    clip = mocapstudio.load(file := timed_clip())
    with tempfile.TemporaryDirectory() as folder:
        # Both are tiled, since the joins are jumps, which give the repair more to do.
        longer = [
            mocapstudio.load(tiled(file, n * clip.frame_count, Path(folder))) for n in (2, 2 * TIMES_AS_LONG)
        ]
    print(f"{file.name:<16}{'CPU s':>8}{f'{TIMES_AS_LONG}× as long':>14}")
    for name, steps in STEPS.items():
        own, growth = seconds(clip, steps, 3), seconds(longer[1], steps, 2) / seconds(longer[0], steps, 2)
        print(f"{name:<16}{own:>8.3f}{growth:>13.1f}×")
        yield growth < MOST_GROWTH * TIMES_AS_LONG


def mended_errors(clip):
    """Of glitches put in at random: the share found, and the errors left and the noise there, in degrees."""
    rng, skeleton, values = np.random.default_rng(0), clip.skeleton, clip.coordinates.copy()
    frames = np.arange(20, clip.frame_count - 20, 23)
    columns = rng.choice(np.flatnonzero(np.ptp(values[1:], axis=0))[3:], len(frames))
    values[frames, columns] += rng.uniform(30, 170, len(frames))
    nodes = [skeleton.columns[column][0] for column in columns]
    mended = mocapstudio.clean(Clip.from_coordinates(skeleton, clip.frame_time, values)).clip
    changed = np.flatnonzero((mended.coordinates != clip.coordinates).any(axis=1))
    before, now, after = (clip.rotations[frames + n, nodes] for n in (-1, 0, 1))
    halfway = quaternions.normalised(quaternions.sign_aligned(np.array([before, after])).sum(axis=0))
    errors, noise = (
        np.degrees(quaternions.angle_between(now, q)) for q in (mended.rotations[frames, nodes], halfway)
    )
    return errors, noise, len(np.setdiff1d(changed, frames))


def skate_cuts(clip):
    """By `compare`'s foot skate, and by the slide of every planted node."""
    both, planted = (
        (clip, mocapstudio.clean(clip, keep_glitches=True, lock_feet=True).clip),
        planted_frames(clip),
    )
    skates = [mocapstudio.compare(each, "quat-slerp").original["foot_skate"] for each in both]
    steps = [np.linalg.norm(np.diff(each.positions()[..., ::2], axis=0), axis=-1) for each in both]
    slides = [each[planted[1:] & planted[:-1]].sum() for each in steps]
    return 1 - skates[1] / skates[0], 1 - slides[1] / slides[0]


def quality():
    headings = "repairs", "put in", "error°", "noise°", "others", "skate", "slide"
    print(f"\n{'':<12}" + "".join(f"{heading:>8}" for heading in headings))
    everything = []
    for file in sorted(CORPUS.glob("cmu/*.bvh")) or [mocapstudio.sample_path("walk")]:
        done = mocapstudio.clean(file)
        (errors, noise, others), (skate, slide) = mended_errors(done.clip), skate_cuts(done.clip)
        print(
            f"{file.stem:<12}{len(list(done)):>8}{len(errors):>8}{np.median(errors):>8.3f}"
            f"{np.median(noise):>8.3f}{others:>8}{-skate:>8.1%}{-slide:>8.0%}"
        )
        everything.append([errors, noise])
        yield skate >= LEAST_CUT
    for name, values in zip(("error", "noise"), np.concatenate(everything, axis=1), strict=True):
        print(
            f"{name} of all {len(values)}: median, 95% and worst",
            np.percentile(values, [50, 95, 100]).round(3),
        )


def gaps():
    if not (file := CORPUS.parent / "foreign" / "trc" / "markers_walk.trc").is_file():
        return
    clip, rng = mocapstudio.load(file), np.random.default_rng(1)
    print(f"\nGaps put into {file.name}: their median worst error in cm, filled and on a straight line")
    for length in (0.05, 0.2, 0.8):
        count, errors = round(length / clip.frame_time), []
        for marker in range(len(clip.skeleton)):
            seen, start = clip.positions(), rng.integers(3, clip.frame_count - count - 3)
            seen[start : start + count, marker] = np.nan
            holed = marker_clip(clip.skeleton.names, clip.frame_time, seen)
            made = np.array([each.positions() for each in (mocapstudio.clean(holed).clip, bridged(holed))])
            errors.append(np.linalg.norm(made - clip.positions(), axis=-1)[:, :, marker].max(axis=1))
        print(f"{length:>6} s", np.median(errors, axis=0).round(2))


if __name__ == "__main__":
    warnings.simplefilter("ignore", mocapstudio.MocapWarning)
    results = [*speed(), *quality()]
    gaps()
    sys.exit(0 if all(results) else 1)
