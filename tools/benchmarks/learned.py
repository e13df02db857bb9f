"""The learned in-betweener against the cubic: its errors with their intervals, its speed and its memory."""

import csv
import os
import statistics
import tempfile
import time
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np

import mocapstudio
from tools.benchmarks._clips import LONG, tiled, timed_clip
from tools.benchmarks._running import run

CORPUS = Path(os.environ.get("MOCAPSTUDIO_CORPUS", "none"))
METRICS = ("position_mean", "rotation_mean", "foot_skate")
ROUNDS, RESAMPLES = 7, 10_000


def share(ours: np.ndarray, theirs: np.ndarray) -> str:
    """The ratio of two sums over clips, with its 95% interval from resampling the clips."""
    draws = np.random.default_rng(0).integers(len(ours), size=(RESAMPLES, len(ours)))
    low, high = np.percentile(ours[draws].sum(axis=1) / theirs[draws].sum(axis=1), [2.5, 97.5])
    return f"{ours.sum() / theirs.sum():.3f} ({low:.2f} to {high:.2f})"


def table(clips: object, spacing: str, peer: str, **options: object) -> None:
    """From `evaluate`'s own results. A clip counts once, or in transitions by its windows."""
    with tempfile.TemporaryDirectory() as folder:
        mocapstudio.evaluate(clips, folder, unit="cmu", jobs=1, **options)
        with Path(folder, "results.csv").open(newline="") as stream:
            rows = list(csv.DictReader(stream))
    found = defaultdict(lambda: defaultdict(list))
    for row in rows:
        weight = int(row["windows"]) if spacing == "gap" else 1
        found[row[spacing]][row["method"]].append([weight * float(row[m]) for m in METRICS] + [weight])
    for number, methods in found.items():
        ours, theirs = np.array(methods.pop("learned")), np.array(methods[peer])
        best, errors = min(((m, np.sum(rows, axis=0)[0]) for m, rows in methods.items()), key=lambda x: x[1])
        shares = ", ".join(f"{m} {share(ours[:, n], theirs[:, n])}" for n, m in enumerate(METRICS))
        print(f"{spacing} {number}: {ours[:, 0].sum() / ours[:, -1].sum():.3f} cm; over {peer}'s: {shares}")
        worst = (ours[:, 0] / theirs[:, 0]).max()
        print(f"    worst clip {worst:.3f}; over the best other, {best}, {ours[:, 0].sum() / errors:.3f}")


def at_30_fps(path: Path) -> mocapstudio.Clip:
    """Every fourth frame, after the T-pose."""
    clip = mocapstudio.load(path).at(slice(1, None, 4))
    return mocapstudio.Clip(clip.skeleton, 4 * clip.frame_time, *clip.transforms)


def other_rigs(folder: Path) -> None:
    shares = defaultdict(dict)
    for path in sorted(folder.iterdir()):
        for seconds in (1 / 8, 1 / 4):
            try:
                clip = mocapstudio.load(path)
                every = max(round(seconds / clip.frame_time), 2) if clip.frame_count else 2
                scores = mocapstudio.compare(clip, "learned,quat-cubic", every=every).methods
            except mocapstudio.MocapError:
                continue
            if (cubic := scores["quat-cubic"].position_mean) > 1e-9:
                shares[seconds][path.stem] = scores["learned"].position_mean / cubic
    for seconds, by_clip in shares.items():
        values = np.array(list(by_clip.values()))
        mean = share(values, np.ones(len(values)))
        print(f"{len(values)} moving clips of other rigs, keyed every {seconds:g} s: mean share {mean}")
        print("    " + ", ".join(f"{name} {by_clip[name]:.2f}" for name in sorted(by_clip, key=by_clip.get)))


def process(*arguments: object) -> tuple[float, float, float]:
    """Seconds on the clock and of processor time, and megabytes, with bytecode as an install has it."""
    return run(os.environ | {"PYTHONDONTWRITEBYTECODE": ""}, *arguments)[:3]


def speed(path: Path) -> None:
    clip, seconds = mocapstudio.load(path), defaultdict(list)
    for _ in range(ROUNDS + 1):
        for method in ("learned", "quat-cubic"):
            began = time.process_time()
            mocapstudio.interpolate(clip, method, every=8).positions()
            seconds[method].append(time.process_time() - began)
    ours, theirs = (np.array(times[1:]) for times in seconds.values())
    print(
        f"{path.name} at every 8th frame, warm: {np.median(ours):.2f} s of processor time, "
        f"{np.median(ours / theirs):.0f}× the cubic's"
    )
    others = ",".join(row["method"] for row in mocapstudio.methods() if row["method"] != "learned")
    process("compare", path)
    pairs = [(process("compare", path), process("compare", path, "--methods", others)) for _ in range(ROUNDS)]
    clock, used, _ = np.median([whole for whole, _ in pairs], axis=0)
    ratio = statistics.median(whole[1] / rest[1] for whole, rest in pairs)
    print(f"compare by default: {clock:.2f} s ({used:.2f} s of processor time), {ratio:.2f}× that without it")
    with tempfile.TemporaryDirectory() as folder:
        long, flags = tiled(path, LONG, Path(folder)), ("--every", 8)
        for verb, rest in (("compare", ["--methods"]), ("convert", [Path(folder, "out.bvh"), "--method"])):
            _, used, memory = process(verb, long, *rest, "learned", *flags)
            print(f"{verb} on {LONG:,} frames: {used:.1f} s of processor time, {memory / 1000:.2f} GB")


def main() -> None:
    warnings.simplefilter("ignore", mocapstudio.MocapWarning)
    if (CORPUS / "cmu").is_dir():
        table(CORPUS / "cmu", "every", "quat-cubic", every=[4, 8, 16, 32], methods="learned,quat-cubic")
        slow = {path.stem: at_30_fps(path) for path in sorted((CORPUS / "cmu").glob("*.bvh"))}
        table(slow, "gap", "quat-slerp", gaps=[5, 15, 30, 45])
        other_rigs(CORPUS / "wild")
    speed(timed_clip())


if __name__ == "__main__":
    main()
