"""`mocapstudio evaluate` against its targets: the plain way to score slerp, two cores, and many clips."""

import csv
import os
import subprocess
import sys
import tempfile
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pybvh
from scipy.spatial.transform import Rotation, Slerp

import mocapstudio
from mocapstudio.interpolation.methods import BUILT_IN
from mocapstudio.model.t_pose import has_added_t_pose
from tools.benchmarks import _many_clips

SPACINGS = (4, 8, 16, 32)
CLASSICAL = [name for name in BUILT_IN if name != "learned"]  # which has its own bench
ROUNDS = 7
PER_METHOD, TWO_CORES = 10.0, 1.6  # the least ratios


def plain_positions(bvh, rotations, root):
    world, positions, joints = {}, {}, iter(rotations)
    for node in bvh.nodes:
        parent = id(node.parent)
        is_root = node.parent is None
        positions[id(node)] = (
            root if is_root else positions[parent] + world[parent].apply(np.array(node.offset))
        )
        if not node.is_end_site():
            world[id(node)] = next(joints) if is_root else world[parent] * next(joints)
    return np.stack(list(positions.values()), axis=1)


def plain_way(starts):
    """Slerp's mean position error by clip and spacing. Each clip is read and posed once."""
    errors = {}
    for file, start in starts.items():
        bvh = pybvh.read_bvh_file(file)
        joints = [node for node in bvh.nodes if not node.is_end_site()]
        angles, root = np.array(bvh.joint_angles[start:]), np.array(bvh.root_pos[start:])
        rotations = [Rotation.from_euler("".join(j.rot_channels), angles[:, i]) for i, j in enumerate(joints)]
        truth = plain_positions(bvh, rotations, root)
        for every in SPACINGS:
            keys = np.append(np.arange(0, len(root) - 1, every), len(root) - 1)
            frames = np.setdiff1d(np.arange(len(root)), keys)
            made = [Slerp(keys, rotation[keys])(frames) for rotation in rotations]
            path = np.column_stack([np.interp(frames, keys, axis) for axis in root[keys].T])
            apart = plain_positions(bvh, made, path) - truth[frames]
            errors[file.name, every] = np.linalg.norm(apart, axis=-1).mean()
    return errors


def evaluated(folder, jobs):
    """The seconds of a whole process and of its scoring, into a new folder; and slerp's errors."""
    with tempfile.TemporaryDirectory() as output:
        command = [sys.executable, "-m", "mocapstudio", "evaluate", folder, "-o", output, "--jobs", str(jobs)]
        began = time.time()
        subprocess.run([*command, "--methods", ",".join(CLASSICAL)], check=True, capture_output=True)
        seconds = time.time() - began
        written = [file.stat().st_mtime for file in Path(output, ".cache").iterdir()]
        with Path(output, "results.csv").open(encoding="utf-8") as stream:
            rows = [row for row in csv.DictReader(stream) if row["method"] == "quat-slerp"]
    errors = {(row["clip"], int(row["every"])): float(row["position_mean"]) for row in rows}
    return seconds, max(written) - min(written), errors  # the lock is made as the work begins


def spread(ratios):
    return f"{np.median(ratios):.2f}× ({ratios.min():.2f} to {ratios.max():.2f})"


def main():
    warnings.simplefilter("ignore")
    folder = Path(os.environ.get("MOCAPSTUDIO_CORPUS", ""), "cmu")
    if not (is_real := folder.is_dir()):
        print("MOCAPSTUDIO_CORPUS holds no cmu folder: synthetic clips, and no targets.\n")
        folder = mocapstudio.sample_path().parent
    starts = {file: int(has_added_t_pose(mocapstudio.load(file))) for file in sorted(folder.glob("*.bvh"))}
    evaluated(folder, 1)  # so that the compiled code is warm
    rounds = []
    for _ in range(ROUNDS):
        began = time.perf_counter()
        expected = plain_way(starts)
        plain = time.perf_counter() - began
        (*one, errors), (*two, errors_on_two) = evaluated(folder, 1), evaluated(folder, 2)
        if errors != errors_on_two or not np.allclose(
            [errors[c] for c in expected], [*expected.values()], 1e-9
        ):
            sys.exit("the errors differ from the plain way's, or between one core and two")
        with ThreadPoolExecutor(2) as pool:
            beside = np.mean([run[0] for run in pool.map(evaluated, [folder] * 2, [1, 1])])
        rounds.append((plain, *one, *two, beside))
    # A shared machine's speed drifts, so each ratio is taken within its round.
    plain, whole, scoring, whole_on_two, scoring_on_two, beside = np.transpose(rounds)
    methods = len(CLASSICAL)
    print(f"{len(starts)} clips × {len(SPACINGS)} spacings; the median and range of {ROUNDS} rounds\n")
    print(f"the plain way, for slerp's position error: {np.median(plain):.2f} s\n")
    print(f"{f'{methods} methods, every metric':32}one core     two  {'per method':26}two cores")
    for label, one, two in (
        ("reading and scoring", scoring, scoring_on_two),
        ("the whole process, with plots", whole, whole_on_two),
    ):
        seconds = f"{np.median(one):6.2f} s{np.median(two):6.2f} s"
        print(f"{label:32}{seconds}  {spread(plain * methods / one):26}{spread(one / two)}")
    print(f"{'two separate runs at once: the machine at its best':76}{spread(2 * whole / beside)}")
    print(f"{'target':50}{f'{PER_METHOD}×':26}{TWO_CORES}×")
    is_met = np.median(plain * methods / whole) >= PER_METHOD and np.median(whole / whole_on_two) >= TWO_CORES
    print()
    return _many_clips.main() or int(is_real and not is_met)


if __name__ == "__main__":
    sys.exit(main())
