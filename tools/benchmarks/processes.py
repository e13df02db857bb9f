"""Whole processes, as a user starts them: start-up, the first run, growth with length, and scrubbing.

It needs Linux and Xvfb. The package's bytecode and compiled code are kept in a folder of this run's own.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from mocapstudio import sample_path
from tests.support.windows import environment, virtual_display
from tools.benchmarks._clips import LONG, tiled, timed_clip
from tools.benchmarks._running import run

REPEATS = 3
SMOOTH = 100  # milliseconds for a scrub step, within which a response feels immediate


def warm_run(env, *arguments, repeats=REPEATS):
    run(env, *arguments)
    return min(run(env, *arguments) for _ in range(repeats))


def scrub_steps(path):
    """Milliseconds from a jump of the playhead to the end of the frame that shows it."""
    from mocapstudio.files.changes import keyed
    from mocapstudio.files.opening import open_document
    from mocapstudio.gui.window import open_window
    from mocapstudio.studio.studio import Studio

    with open_window(Studio(keyed(open_document(Path(path)), 10)), (1400, 900)) as window:
        studio, times = window.studio, []
        studio.settle()
        window.step()
        for frame in np.random.default_rng(0).integers(studio.document.clip.frame_count, size=110).tolist():
            began = time.perf_counter()
            studio.playback.pause_at(studio.document, frame)
            window.step()
            times.append(1000 * (time.perf_counter() - began))
        studio.has_quit = True
        assert not studio.messages.faults, studio.messages.faults
    return times[10:]


class Scorer:
    def __init__(self, display, folder):
        self.folder, self.clip, self.missed = folder, timed_clip(), False
        self.env = environment(display, folder) | {
            "LIBGL_ALWAYS_SOFTWARE": "1",
            "PYTHONPYCACHEPREFIX": str(folder / "bytecode"),  # as an install has
            "PYTHONDONTWRITEBYTECODE": "",
            "NUMBA_CACHE_DIR": str(folder / "kernels"),
        }
        self.tenth, self.long = (tiled(self.clip, frames, folder) for frames in (LONG // 10, LONG))

    def report(self, label, value, unit, most, remark=""):
        self.missed |= value > most
        verdict = f"{'≤' if value <= most else 'MISSED'} {most:g}"
        print(f"{label:46}{value:8.2f} {unit:3}{verdict:>12}  {remark}", flush=True)

    def jobs(self, clip):
        return {
            "compare": ["compare", clip],
            "reduce": ["reduce", clip, "--tolerance", "1cm", "-o", self.folder / "out.glb"],
            "studio": ["studio", clip, "--screenshot", self.folder / "out.png"],
            "convert": ["convert", clip, self.folder / "out.bvh"],
            "trace": ["trace", clip, "-o", self.folder / "out.csv"],
        }

    def start(self):
        jobs = self.jobs(self.clip)
        for label, arguments, most in (
            ("--help", ["--help"], 0.3),
            ("compare", jobs["compare"], 1.5),
            ("the window's first picture, saved", jobs["studio"], 3),
        ):
            best = warm_run(self.env, *arguments)
            self.report(label, best.seconds, "s", most, f"{best.cpu_seconds:.2f} s of CPU")

    def first_jobs(self, folder):
        """The README's, on the samples, each with the seconds that it may take."""
        walk, cartwheel = (sample_path(name) for name in ("walk", "cartwheel"))
        samples, unit = walk.parent, ("--unit", "cm")
        return [
            (5, "info", walk),
            (5, "compare", cartwheel, "--every", 8, *unit),
            (5, "evaluate", samples, "-o", folder / "results", "--every", "8,16", *unit),
            (5, "reduce", samples, "--tolerance", "1cm", *unit, "-o", folder / "reduced"),
            (5, "trace", walk, "--joints", "LeftHand,RightFoot", *unit, "-o", folder / "markers.csv"),
            (5, "clean", walk, "--filter", 6, "--lock-feet", "-o", folder / "usable.bvh"),
            (6, "render", walk, "-o", folder / "picture.png"),
            (6, "studio", "--screenshot", folder / "window.png"),
        ]

    def first_runs(self, name, **settings):
        """Each job with nothing kept from an earlier run: no kernels, no fonts and no shaders."""
        (folder := self.folder / name).mkdir()
        for most, *arguments in self.first_jobs(folder):
            empty = dict.fromkeys(("NUMBA_CACHE_DIR", "XDG_CACHE_HOME"), tempfile.mkdtemp(dir=self.folder))
            yield most, arguments[0], run(self.env | empty | settings, *arguments)

    def first(self):
        """As after an install, which leaves bytecode and precompiled kernels."""
        subprocess.run([sys.executable, "-m", "tools.precompile"], env=self.env, check=True)
        list(self.first_runs("for the bytecode"))
        for most, verb, cold in self.first_runs("precompiled"):
            self.missed |= (has_compiled := "compiling" in cold.said)
            remark = f"{cold.cpu_seconds:.2f} s of CPU{'; MISSED: it compiled' * has_compiled}"
            self.report(f"first run of {verb}", cold.seconds, "s", most, remark)

    def foreign(self):
        """On a processor that the build was not for, each job compiles, and must give the same files."""
        if not (self.folder / "precompiled").exists():
            list(self.first_runs("precompiled"))
        for _, verb, cold in self.first_runs("foreign", NUMBA_CPU_NAME="generic"):
            self.missed |= (is_silent := "compiling" not in cold.said)
            label = f"first run of {verb}, with nothing precompiled"
            print(f"{label:50}{cold.seconds:4.0f} s{'  MISSED: is silent' * is_silent}", flush=True)
        ours, theirs = (
            {
                file.relative_to(folder): file.read_bytes()
                for suffix in ("csv", "tex", "glb", "bvh")
                for file in folder.rglob(f"*.{suffix}")
            }
            for folder in (self.folder / "precompiled", self.folder / "foreign")
        )
        differing = [str(name) for name in ours if ours[name] != theirs[name]]
        self.report(
            f"of {len(ours)} files, those that then differ", len(differing), "", 0, " ".join(differing)
        )

    def growth(self):
        """Start-up, which is the same command on a hundred frames, is shown because it flatters the ratio."""
        least = tiled(self.clip, 100, self.folder)
        for name in ("compare", "convert", "trace"):
            base, short = (warm_run(self.env, *self.jobs(clip)[name]) for clip in (least, self.tenth))
            long = run(self.env, *self.jobs(self.long)[name])
            for label, field, unit in (("time", "seconds", "s"), ("memory", "megabytes", "MB")):
                start, before, after = (getattr(measured, field) for measured in (base, short, long))
                remark = f"{before:.4g} → {after:.4g} {unit}, of which start-up is {start:.4g}"
                self.report(f"{name}, {label} at ten times the length", after / before, "×", 12, remark)

    def memory(self):
        run(self.env, "compare", self.clip, "--methods", "all")
        whole = run(self.env, "compare", self.long, "--methods", "all")
        self.report(
            f"all methods on {LONG:,} frames", whole.megabytes / 1000, "GB", 1.5, f"{whole.seconds:.1f} s"
        )

    def scrub(self):
        for label, clip in ((self.clip.name, self.clip), (f"{LONG:,} frames", self.long)):
            command = [sys.executable, "-m", "tools.benchmarks.processes", "--scrub", clip]
            times = json.loads(
                subprocess.run(command, env=self.env, check=True, stdout=subprocess.PIPE).stdout
            )
            remark = f"the slowest of {len(times)} takes {max(times):.0f} ms"
            self.report(f"median scrub step, {label}", statistics.median(times), "ms", SMOOTH, remark)


def main(wanted):
    with virtual_display() as display, tempfile.TemporaryDirectory() as folder:
        bench = Scorer(display, Path(folder))
        for part in (bench.start, bench.first, bench.foreign, bench.growth, bench.memory, bench.scrub):
            if not wanted or part.__name__ in wanted:
                part()
    return int(bench.missed)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--scrub"]:
        print(json.dumps(scrub_steps(sys.argv[2])))
    else:
        sys.exit(main(sys.argv[1:]))
