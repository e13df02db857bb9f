"""Feed every reader damaged files. Only MocapError may come out.

    .venv/bin/python tools/fuzz.py --cases 100000 --seed 1 [--jobs] [--only KIND ...] [MORE.bvh ...]

Compiled code is built afresh with bounds checks, so that a read out of bounds is a failure too.
Whatever is accepted must be written and read back to the same values. Each module in tools/fuzzing has a
function `case`, which writes one damaged file of a format and gives the options to read it with.
"""

import argparse
import contextlib
import importlib
import json
import os
import random
import sys
import tempfile
import traceback
import warnings
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from tools.fuzzing.damage import damaged

FORMATS = sorted({file.stem for file in Path(__file__).with_name("fuzzing").glob("*.py")} - {"damage"})
BVH = b"""HIERARCHY
ROOT Hips
{
\tOFFSET 0 9.5 0
\tCHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
\tJOINT Left Leg {
\t\tOFFSET 1 -.5 0
\t\tCHANNELS 4 Yrotation Xposition Xscale Zrotation
\t\tEnd Site
\t\t{
\t\t\tOFFSET 0 -4e0 0
\t\t}
\t}
\tJOINT Head
\t{
\t\tOFFSET 0 3 0
\t\tCHANNELS 0
\t}
}
MOTION
Frames: 5
Frame Time: .0333333
0 9 0 10 20 30 5 1 1 -5
0.1 9.25 0 11 21 31 6 1.5 1.1 -6
0.2 9.5 1e-3 12 22 32 7 2 1.2 -7
0.30000000000000004 9 0 179 89 33 8 2.5 1.3 -8
0.4 8 0 -179 91 34 9 3 1.4 -9
"""
MARKERS = (
    b'# name joint x y z\ntop Head 0 1.5 0\n"left knee" "Left Leg" -1 0 2e-1\nbelt hips\n',
    b"Markers;;;;\r\nJoint;Name;X;Y;Z;Note\r\nHead;top;0;1,5;0;a\r\nLeft Leg;knee;;;;\r\n",
    b'name,joint,x,y,z\n"a, b",Head,"0,5",1,2\nc,Nowhere,1,2,3\n',
)
KEYS = (b"1, 10, 20-25, 30-90:10\n", b"Keys\nkey;frame;note\n1;10,0;a\n2;25,0;b\n", b"# mine\n1\n10\n25\n")
SCENE = b"""version 1
fps 24
frames 49
object ball sphere parent joint Head  # a comment
  size 1 2 0.5
  colour #3366cc
  texture "a map.png"
  glow 0.5
  axis 1 1 0
  curve catmull-rom tension 0.5
  wrap
  key 30
    translate 4 - 0
    rotate 0 90 0
    scale 2
  key 0
    angle 720
  channel translate.y bspline wrap off
    point 3 1
    point 9.5 -2
object "the moon" cone parent ball
  curve bezier
  translate 1 0 0
"""


def readers(folder: Path, with_jobs: bool) -> dict[str, Callable[[Path, random.Random], None]]:
    """Imported here, after `main` has told Numba to check bounds."""
    import numpy as np

    import mocapstudio
    from mocapstudio.formats.key_lists import read_keys
    from mocapstudio.formats.markers import read_markers, write_markers
    from mocapstudio.formats.scene.reading import read_scene
    from mocapstudio.formats.scene.writing import write_scene
    from mocapstudio.formats.table import holding
    from mocapstudio.maths.compiled import compiled
    from mocapstudio.props.motion import scene_animation

    (folder / "seed.bvh").write_bytes(BVH)
    skeleton = mocapstudio.load(folder / "seed.bvh").skeleton

    def jobs(clip: mocapstudio.Clip, rng: random.Random) -> None:
        with contextlib.suppress(mocapstudio.MocapError):
            json.dumps((described := mocapstudio.info(clip)).to_dict(), allow_nan=False)
            str(described)
        with contextlib.suppress(mocapstudio.MocapError):
            changes = {"every": 2, "resample": 1.5 / (clip.frame_time or 1), "order": "YZX"}
            changes |= {"from_up": "Z", "to_unit": "m"}
            output = folder / f"out{rng.choice(list(holding('motion')))}"
            mocapstudio.convert(clip, output, **dict(rng.sample(sorted(changes.items()), 2)))
        with contextlib.suppress(mocapstudio.MocapError):
            suffix = rng.choice((".csv", ".trc", ".c3d"))
            rates = suffix == ".csv" and rng.random() < 0.5
            mocapstudio.trace(clip, folder / f"out{suffix}", joints="all", accelerations=rates)

    def bvh(file: Path, rng: random.Random) -> None:
        clip = mocapstudio.load(
            file,
            repair=rng.random() < 0.3,
            positions=rng.choice(("replace", "replace", "add")),
            fps=rng.choice((None, None, None, 30)),
        )
        clip.positions()
        try:
            mocapstudio.save(clip, folder / "again.bvh")
            again = mocapstudio.load(folder / "again.bvh")
        except mocapstudio.MocapError as error:
            raise AssertionError(f"what was read cannot be written and read again: {error}") from error
        assert again.skeleton.joints == clip.skeleton.joints and again.frame_time == clip.frame_time
        assert np.array_equal(again.coordinates, clip.coordinates)
        if with_jobs:
            jobs(clip, rng)

    def other_format(name: str, _: Path, rng: random.Random) -> None:
        file, options = importlib.import_module(f"tools.fuzzing.{name}").case(rng, folder)
        positions = (clip := mocapstudio.load(file, **options)).positions()
        is_seen = np.ones(positions.shape[:2], bool) if clip.gaps is None else ~clip.gaps
        assert np.isfinite(positions[is_seen]).all()
        try:
            mocapstudio.save(clip, folder / "again.npz")
            again = mocapstudio.load(folder / "again.npz", fps=None if clip.frame_time else 1)
        except mocapstudio.MocapError as error:
            raise AssertionError(f"what was read cannot be written and read again: {error}") from error
        assert np.allclose(again.translations, clip.translations, equal_nan=True)
        if with_jobs:
            jobs(clip, rng)

    def markers(file: Path, _: random.Random) -> None:
        found = read_markers(file, skeleton)
        write_markers(found, skeleton, folder / "again.txt")
        assert read_markers(folder / "again.txt", skeleton) == found

    def keys(file: Path, _: random.Random) -> None:
        assert all(type(frame) is int and frame >= 0 for frame in read_keys(file))

    def scene(file: Path, _: random.Random) -> None:
        found = read_scene(file)
        try:
            write_scene(found, folder / "again.scene")
            assert read_scene(folder / "again.scene") == found
        except mocapstudio.MocapError as error:
            raise AssertionError(f"what was read cannot be written and read again: {error}") from error
        poses = mocapstudio.sample(scene_animation(found), [0, 7.5, found.frame_count - 1])
        assert np.isfinite(poses.positions()).all()

    try:
        compiled(lambda values: values[len(values)])(np.zeros(1))
    except IndexError:
        return {"bvh": bvh, "markers": markers, "keys": keys, "scene": scene} | {
            name: partial(other_format, name) for name in FORMATS
        }
    raise SystemExit("compiled code is not checking bounds, so this run would show nothing")


def run(arguments: argparse.Namespace, folder: Path) -> int:
    from mocapstudio.problems import MocapError, reporting_to

    warnings.simplefilter("error")
    read = readers(folder, arguments.jobs)
    seeds = {
        "bvh": [BVH, *map(Path.read_bytes, arguments.files)],
        "markers": MARKERS,
        "keys": KEYS,
        "scene": [SCENE],
    }
    outcomes: Counter[str] = Counter()
    for case in range(arguments.cases):
        rng = random.Random(f"{arguments.seed} {case}")
        kind = rng.choice(arguments.only or ("bvh", "bvh", "markers", "scene", *read))
        content = damaged(rng.choice(seeds[kind]), rng) if kind in seeds else b""
        (folder / "case").write_bytes(content)
        try:
            with reporting_to(lambda level, message: None):
                read[kind](folder / "case", rng)
            outcomes[f"{kind} read"] += 1
        except MocapError:
            outcomes[f"{kind} refused"] += 1
        except Exception:
            outcomes["failed"] += 1
            print(
                f"case {case}, {kind}: {content[:2000]!r}\n{traceback.format_exc(limit=-2)}", file=sys.stderr
            )
            if outcomes["failed"] == 5:
                break
    print(json.dumps(dict(sorted(outcomes.items()))))
    return int("failed" in outcomes)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "files", nargs="*", type=Path, help="more BVH files to damage; small ones are quickest"
    )
    parser.add_argument("--cases", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--jobs", action="store_true", help="also run info, convert and trace on what is read"
    )
    parser.add_argument("--only", nargs="+", choices=("bvh", "markers", "keys", "scene", *FORMATS))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(NUMBA_BOUNDSCHECK="1", NUMBA_CACHE_DIR=str(Path(folder, "compiled")))
        return run(arguments, Path(folder))


if __name__ == "__main__":
    sys.exit(main())
