"""Reading, forward kinematics, writing and slerp, each beside its peer. Both must give the same answer."""

import contextlib
import gc
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pybvh
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation, Slerp

import mocapstudio
from mocapstudio.files.traces import export_traces
from mocapstudio.formats.trace_tables import TraceOptions
from mocapstudio.maths import splines
from mocapstudio.model.markers import markers_on
from mocapstudio.model.traces import Traces
from tools.benchmarks._clips import LONG, tiled, timed_clip

EVERY = 8
SECONDS_A_SIDE = 0.4  # in each of the rounds
ROUNDS = 2


class Race(NamedTuple):
    ours: Callable[[], Any]
    peer: Callable[[], Any]
    check: Callable[[Any, Any], None]  # given what each returned


def fresh(clip):
    """A clip that has worked nothing out yet, down to its skeleton's tables."""
    skeleton = mocapstudio.Skeleton(clip.skeleton.joints)
    return mocapstudio.Clip.from_coordinates(skeleton, clip.frame_time, clip.coordinates)


def rows_by_float(path):
    rows = path.read_bytes().partition(b"Frame Time:")[2].splitlines()[1:]
    return np.array([np.array(list(map(float, row.split()))) for row in rows if row.strip()])


def reading(path, clip, theirs, folder):
    def check(ours, peer):
        assert_array_equal(ours.coordinates, rows_by_float(path))
        assert_array_equal(ours.coordinates[:, :3], peer.root_pos)
        assert_allclose(ours.coordinates[:, 3:].ravel(), np.degrees(peer.joint_angles).ravel(), atol=1e-9)

    return Race(lambda: mocapstudio.load(path), lambda: pybvh.read_bvh_file(path), check)


def kinematics(path, clip, theirs, folder):
    # `Bvh.node_positions` keeps its result; this is the function that it calls.
    return Race(
        lambda: fresh(clip).positions(),
        lambda: pybvh.frames_to_node_positions(theirs, theirs.root_pos, theirs.joint_angles),
        lambda ours, peer: assert_allclose(ours, peer, rtol=0, atol=1e-9),
    )


def writing_bvh(path, clip, theirs, folder):
    ours, peer = folder / "ours.bvh", folder / "peer.bvh"

    def check(*_):
        assert_array_equal(rows_by_float(ours), clip.coordinates)
        assert_allclose(mocapstudio.load(peer).coordinates, clip.coordinates, rtol=0, atol=1e-6)

    return Race(
        lambda: mocapstudio.save(fresh(clip), ours), lambda: pybvh.write_bvh_file(theirs, peer), check
    )


def writing_csv(path, clip, theirs, folder):
    """Every node's path. The peer is handed the finished table; ours works it out as it writes."""
    ours, peer = folder / "ours.csv", folder / "peer.csv"
    markers = markers_on(clip.skeleton, range(len(clip.skeleton)))
    frames = np.arange(clip.frame_count)
    table = np.column_stack([frames, frames * clip.frame_time, clip.positions().reshape(len(frames), -1)])
    formats = ["%d"] + ["%.6f"] * (table.shape[1] - 1)

    def check(*_):
        written = np.loadtxt(ours, delimiter=",", skiprows=1)
        assert_array_equal(written, np.loadtxt(peer, delimiter=","))

    return Race(
        lambda: export_traces(
            Traces({"original": fresh(clip)}, markers, 0, len(frames) - 1), ours, TraceOptions()
        ),
        lambda: np.savetxt(peer, table, fmt=formats, delimiter=","),
        check,
    )


def slerping(path, clip, theirs, folder):
    """From key quaternions to a quaternion on every frame. SciPy's `Slerp` takes a joint at a time."""
    frames = np.arange(float(clip.frame_count))
    times = np.union1d(frames[::EVERY], frames[-1:])
    keys = np.ascontiguousarray(fresh(clip).rotations[times.astype(int)][:, clip.skeleton.turning])
    by_joint = [keys[:, joint].copy() for joint in range(keys.shape[1])]

    def check(ours, peer):
        peer = np.stack(peer, axis=1)
        assert_allclose(ours, peer * np.sign((ours * peer).sum(axis=-1, keepdims=True)), rtol=0, atol=1e-12)

    return Race(
        lambda: splines.slerp(times, keys, frames),
        lambda: [Slerp(times, Rotation.from_quat(joint))(frames).as_quat() for joint in by_joint],
        check,
    )


# The race, the peer, and the ratios that are required and aimed at.
JOBS = {
    "read BVH": (reading, "pybvh", 8, 15),
    "forward kinematics": (kinematics, "pybvh", 12, 40),
    "write BVH": (writing_bvh, "pybvh", 5, 10),
    "write CSV": (writing_csv, "numpy.savetxt", 5, 10),
    "slerp": (slerping, "SciPy Slerp", 15, 40),
}


def fastest(job):
    """The least wall time of the runs that fit in `SECONDS_A_SIDE`, and of one at least."""
    gc.collect()
    times = []
    while sum(times) < SECONDS_A_SIDE:
        began = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - began)
        del result
    return min(times)


@contextlib.contextmanager
def on_one_core():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def main(wanted):
    missed = False
    source = timed_clip()
    print(f"Least wall time, on {os.cpu_count()} cores\n")
    print(
        f"{'':20}{'frames':>8}{'ours, ms':>10}{'peer, ms':>10}{'ratio':>8}{'one core':>10}"
        f"{'required':>12}{'aim':>12}  peer"
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for path in (source, tiled(source, LONG, folder)):
            clip, theirs = mocapstudio.load(path), pybvh.read_bvh_file(path)
            for label, (prepare, peer_name, required, aim) in JOBS.items():
                if wanted and not any(word in label for word in wanted):
                    continue
                race = prepare(path, clip, theirs, folder)
                race.check(race.ours(), race.peer())  # which warms both
                rounds = [(fastest(race.ours), fastest(race.peer)) for _ in range(ROUNDS)]
                ours, peer = np.min(rounds, axis=0)
                with on_one_core():  # as on a machine whose threads do not help
                    alone = peer / min(fastest(race.ours) for _ in range(ROUNDS))
                ratio = peer / ours
                missed |= min(ratio, alone) < required
                verdicts = (
                    f"{'≥' if min(ratio, alone) >= required else 'MISSED'} {required}",
                    f"{'≥' if ratio >= aim else 'short of'} {aim}",
                )
                print(
                    f"{label:20}{clip.frame_count:8,}{1000 * ours:10.2f}{1000 * peer:10.1f}{ratio:7.1f}×"
                    f"{alone:9.1f}×{verdicts[0]:>12}{verdicts[1]:>12}  {peer_name}",
                    flush=True,
                )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
