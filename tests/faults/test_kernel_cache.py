"""No fault in the cache of compiled code stops a job."""

import contextlib
import importlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest
from numba.core import caching, compiler, runtime, serialize

import mocapstudio
from mocapstudio.maths import compiled, kernel_cache
from mocapstudio.maths.kernel_cache import Target
from tests.support.needs import slow

TOP = "from mocapstudio.maths.compiled import compiled, inlined\n"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="the fault uses Linux's own calls")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Three modules, with a kernel in the first and its helper's helper in the last."""
    (tmp_path / "far.py").write_text(f"{TOP}@inlined\ndef far(): return 111")
    (tmp_path / "near.py").write_text(f"{TOP}from far import far\n@inlined\ndef near(): return far()")
    (tmp_path / "own.py").write_text(f"{TOP}from near import near\n@compiled\ndef own(): return near()")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(kernel_cache, "PRECOMPILED", tmp_path / "precompiled")
    return tmp_path


def fresh_run():
    """What the kernel gives when it is imported anew, and whether it had to be compiled."""
    kernel_cache._digest_of.cache_clear()
    try:
        kernel = importlib.import_module("own").own
        return kernel(), bool(kernel.stats.cache_misses)
    finally:
        for name in ("own", "near", "far"):
            del sys.modules[name]


def test_a_kernel_is_reused_until_it_is_damaged(folder):
    assert [fresh_run(), fresh_run()] == [(111, True), (111, False)]
    [file] = folder.rglob("*.nbc")
    content = bytearray(file.read_bytes())
    content[len(content) // 3] ^= 0xFF
    file.write_bytes(content)
    assert [fresh_run(), fresh_run()] == [(111, True), (111, False)]


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("own", "return near()", "return 2 * near()"),
        ("near", "return far()", "return 222"),
        ("far", "111", "222"),
    ],
)
def test_a_kernel_is_stale_once_it_or_any_helper_changes(folder, file, old, new):
    fresh_run()
    source = folder / f"{file}.py"
    source.write_text(source.read_text().replace(old, new))
    assert fresh_run() == (222, True)


def test_a_precompiled_kernel_serves_an_empty_cache_until_its_source_changes(folder, monkeypatch):
    monkeypatch.setattr(Target, "portable", lambda target: target)
    fresh_run()
    (folder / "__pycache__").rename(folder / "precompiled")
    assert fresh_run() == (111, False)
    (folder / "far.py").write_text(f"{TOP}@inlined\ndef far(): return 222")
    assert [fresh_run(), fresh_run()] == [(222, True), (222, False)]


def test_code_is_shared_only_among_processors_that_can_run_it():
    features = "+avx,+avx2,+bmi,+bmi2,+f16c,+fma,+lzcnt,+movbe,+sse2"
    amd = Target("linux", "znver3", f"{features},-avx512f").portable()
    assert amd == Target("linux", "icelake-server", f"{features},+avx512f").portable() == amd.portable()
    assert amd != Target("windows", "znver3", features).portable()
    older = Target("linux", "ivybridge", features.replace("+avx2", "-avx2"))
    assert older.portable() == older


@pytest.mark.parametrize(
    "change", ["moved runtime", "other arguments", "no serialiser", "no cache attribute"]
)
def test_numbas_own_cache_takes_over_where_its_private_parts_differ(folder, monkeypatch, change):
    if change == "moved runtime":
        monkeypatch.delattr(runtime, "rtsys")
    elif change == "other arguments":
        fresh_run()
        rebuild = compiler.CompileResult._rebuild
        monkeypatch.setattr(
            compiler.CompileResult, "_rebuild", lambda context, parts: rebuild(context, *parts)
        )
        monkeypatch.setattr(
            caching.CompileResultCacheImpl, "rebuild", lambda _, context, parts: rebuild(context, *parts)
        )
    elif change == "no serialiser":
        monkeypatch.setitem(sys.modules, serialize.__name__, None)
    else:
        monkeypatch.setattr(compiled, "KernelCache", lambda *_: object().cache_path)
    assert [fresh_run(), fresh_run()] == [(111, True), (111, False)]
    assert list(folder.rglob("*.nbi")), "Numba's own index"


@linux_only
def test_a_full_disk_only_keeps_a_kernel_from_being_saved(folder):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with contextlib.ExitStack() as after:
        after.callback(resource.setrlimit, resource.RLIMIT_FSIZE, limits)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
        outcome = fresh_run()
    assert outcome == (111, True) and not list(folder.rglob("own.own*"))


JOB = """
import numpy
from mocapstudio.problems import reporting_to
from mocapstudio.maths import quaternions
with reporting_to(lambda level, message: print(message)):
    print(quaternions.angle_between(numpy.eye(4)[:1], numpy.eye(4)[3:]).round(5))
"""


@linux_only
@slow
def test_a_read_only_install_uses_the_home_folder_or_else_says_why_it_compiles(tmp_path):
    from tests.support.fault_process import obey_permissions

    def run():
        env = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA_", "XDG_"))}
        done = subprocess.run(
            [sys.executable, "-c", JOB],
            cwd=tmp_path,
            env=env | {"HOME": str(tmp_path)},
            preexec_fn=obey_permissions,
            capture_output=True,
            text=True,
        )
        assert (done.returncode, done.stderr) == (0, "") and "[3.14159]" in done.stdout
        return done.stdout

    skipped = shutil.ignore_patterns("__pycache__", "precompiled")
    shutil.copytree(Path(mocapstudio.__file__).parent, tmp_path / "mocapstudio", ignore=skipped)
    folders = [tmp_path, *(path for path in tmp_path.rglob("*") if path.is_dir())]
    try:
        for folder in folders:
            folder.chmod(0o555)
        assert "NUMBA_CACHE_DIR" in run()
        tmp_path.chmod(0o755)
        assert "later runs reuse it" in run()
        [file] = tmp_path.rglob("*.nbc")
        assert tmp_path / "mocapstudio" not in file.parents
    finally:
        for folder in folders:
            folder.chmod(0o755)
