"""Putting a clip onto a character: its cost beside reading, its growth with length, and what it keeps."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import mocapstudio
from mocapstudio.document.capture import Reading
from mocapstudio.model.feet import planted_frames
from mocapstudio.model.reshaping import scaled
from mocapstudio.model.units import guess_unit
from mocapstudio.problems import reporting_to, silent
from tests.support.humanoids import humanoid
from tools.benchmarks._clips import timed_clip

LONGER, MOST_GROWTH, MOST_SECONDS, MOST_MM = 10, 1.5, 1.0, 1.0
SIZE = 1.7  # of the clip's own skeleton in disguise


def seconds(work):
    """The least of three, in processor time."""
    times = []
    for _ in range(3):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return min(times)


def main(folder):
    path, hero, twin = timed_clip(), folder / "hero.glb", folder / "twin.bvh"
    clip = mocapstudio.load(path)
    stocky = humanoid("unreal", "A", spine=5, fingers=True, twist="beside", long={"shin": 0.7, "thigh": 1.5})
    mocapstudio.save(stocky.clip, hero, unit="cm")
    names = {name: f"n{node}" for node, name in enumerate(clip.skeleton.names)}
    disguised = mocapstudio.load(path, rest_frame=clip.frame_count // 2, rename=names)
    mocapstudio.save(scaled(disguised, SIZE).at(slice(0, 2)), twin)

    long, reading, missed = (
        clip.at(np.tile(np.arange(clip.frame_count), LONGER)),
        seconds(lambda: mocapstudio.load(path)),
        False,
    )
    print(f"{path.name}, {clip.frame_count:,} frames, is read in {1e3 * reading:.0f} ms of processor time")
    print(f"{'step':22}{'ms':>6}{'× reading':>11}{f'a frame, at {LONGER}× the length':>30}")
    steps = {"onto a character": Reading(onto=hero), "onto its own skeleton": Reading(onto=twin)}
    steps |= {"rest frame": Reading(rest_frame=100), "rename": Reading(rename=names)}
    for title, step in steps.items():
        short, growth = (seconds(lambda each=each, step=step: step.rigged(each)) for each in (clip, long))
        growth /= LONGER * short
        missed |= short > MOST_SECONDS or growth > MOST_GROWTH
        print(f"{title:22}{1e3 * short:6.0f}{short / reading:11.1f}{growth:29.2f}×")
    whole = seconds(lambda: mocapstudio.convert(path, folder / "out.glb", onto=hero))
    print(f"{'convert, file to file':22}{1e3 * whole:6.0f}{whole / reading:11.1f}")

    mocapstudio.convert(path, folder / "back.bvh", onto=twin)
    off = np.linalg.norm(mocapstudio.load(folder / "back.bvh").positions() / SIZE - clip.positions(), axis=-1)
    millimetres = 10 * guess_unit(clip).centimetres * off.max()
    print(f"back from its own skeleton, renamed, rescaled and posed: {millimetres:.2g} mm at worst")

    made, ankles = (
        mocapstudio.load(path, onto=hero),
        [clip.skeleton.index(n) for n in ("LeftFoot", "RightFoot")],
    )
    planted = planted_frames(clip)[:, ankles]
    own = np.diff(made.positions()[:, [stocky.node("left foot"), stocky.node("right foot")]], axis=0)
    wanted = made.origin.match.scale * np.diff(clip.positions()[:, ankles], axis=0)
    added = np.linalg.norm(own - wanted, axis=-1)[planted[1:] & planted[:-1]].sum()
    print(f"planted ankles slide {added:.2g} cm in all, beyond the clip's own")
    return int(missed or millimetres > MOST_MM)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, reporting_to(silent):
        sys.exit(main(Path(name)))
