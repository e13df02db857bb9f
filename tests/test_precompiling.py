"""The build compiles every kernel, and what it compiles for changes no result."""

import importlib
import os
import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numba
from numba.extending import is_jitted

import mocapstudio
from tests.support.needs import slow
from tools import precompile

ROOT = Path(mocapstudio.__file__).parents[1]


def kernels():
    for file in (ROOT / "mocapstudio").rglob("*.py"):
        if "\n@compiled\n" in file.read_text("utf-8"):
            module = importlib.import_module(".".join(file.relative_to(ROOT).with_suffix("").parts))
            own = {name: value for name, value in vars(module).items() if is_jitted(value)}
            called = {name for kernel in own.values() for name in kernel.py_func.__code__.co_names}
            yield from ((module, name) for name in own.keys() - called)


def test_the_rehearsal_reaches_every_kernel(monkeypatch):
    def watched(kernel, key):
        def call(*arguments):
            unreached.discard(key)
            return kernel(*arguments)

        return call

    unreached = set(kernels())
    assert len(unreached) > 30
    for module, name in unreached:
        monkeypatch.setattr(module, name, watched(getattr(module, name), (module, name)))
    for job in (precompile.reading, *precompile.JOBS):
        job()
    assert unreached == set(), "add a job to tools/precompile.py"


def test_a_skeleton_sent_to_a_worker_needs_no_other_kernels():
    skeleton = replace(precompile.sample().skeleton, up="Z")
    arrays = skeleton.parents, skeleton.rest_rotations
    sent = pickle.loads(pickle.dumps(skeleton, protocol=4))
    assert (sent.joints, sent.up) == (skeleton.joints, "Z")
    assert numba.typeof((sent.parents, sent.rest_rotations)) == numba.typeof(arrays)


@slow
def test_code_for_the_plainest_processor_gives_the_same_bytes(cli, tmp_path):
    words = ["trace", mocapstudio.sample_path("spin"), "--methods", "original,quat-slerp", "--decimals", "13"]
    plain = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_OPT": "1"}
    command = [sys.executable, "-m", "mocapstudio", *words, "-o", tmp_path / "plain.csv"]
    done = subprocess.run(command, env=plain, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0 and "compiling" in done.stderr, done.stderr
    assert cli(*words, "-o", tmp_path / "own.csv").code == 0
    assert (tmp_path / "plain.csv").read_bytes() == (tmp_path / "own.csv").read_bytes()
