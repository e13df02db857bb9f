"""No fault in the cache of compiled code stops a job."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import mocapstudio

if sys.platform != "linux":
    pytest.skip("the faults use Linux's own calls", allow_module_level=True)

import resource

from tests.support.fault_process import obey_permissions

JOB = """
import sys, numpy
from mocapstudio.problems import reporting_to
from mocapstudio.maths import quaternions
with reporting_to(lambda level, message: print(message)):
    print(quaternions.angle_between(numpy.eye(4)[:1], numpy.eye(4)[3:]).round(5))
print("loaded the compiler" * ("numba.np.linalg" in sys.modules))
"""


@pytest.fixture
def install(tmp_path):
    """A copy of the package, with no cache, that is also its user's home."""
    skipped = shutil.ignore_patterns("__pycache__", "data")
    shutil.copytree(Path(mocapstudio.__file__).parent, tmp_path / "mocapstudio", ignore=skipped)
    return tmp_path


def run(install, before=None, job=JOB):
    env = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA_", "XDG_"))}
    done = subprocess.run(
        [sys.executable, "-c", job],
        cwd=install,
        env=env | {"HOME": str(install)},
        preexec_fn=before,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "") and "[3.14159]" in done.stdout
    return done.stdout


def test_a_kernel_is_reused_until_it_is_damaged_or_its_sources_change(install):
    assert "compiling" in run(install)
    assert "compil" not in run(install)
    [file] = install.rglob("*.nbc")
    content = bytearray(file.read_bytes())
    content[len(content) // 3] ^= 0xFF
    file.write_bytes(content)
    assert "compiling" in run(install)
    assert file.read_bytes() != content
    with (install / "mocapstudio" / "maths" / "compiled.py").open("a") as source:
        source.write("# edited\n")
    assert "compiling" in run(install)


def test_a_kernel_is_stale_once_a_helper_that_it_imports_changes(install):
    job = f"""{JOB}
from mocapstudio.model.channels import ROTATIONS
from mocapstudio.model.coordinates import to_transforms
from mocapstudio.model.skeleton import Joint, Skeleton
with reporting_to(lambda level, message: print(message)):
    to_transforms(Skeleton((Joint(0, "a", -1, channels=ROTATIONS),)), numpy.ones((1, 3)))
"""
    run(install, job=job)
    assert "compiling" not in run(install, job=job)
    with (install / "mocapstudio" / "maths" / "series.py").open("a") as source:
        source.write("# edited\n")
    assert "compiling" in run(install, job=job)


def test_a_kernel_is_stale_once_a_helper_of_its_helper_changes(install):
    top = "from mocapstudio.maths.compiled import compiled, inlined\n"
    (install / "far.py").write_text(f"{top}@inlined\ndef far(): return 111")
    (install / "near.py").write_text(f"{top}from far import far\n@inlined\ndef near(): return far()")
    (install / "own.py").write_text(f"{top}from near import near\n@compiled\ndef own(): return near()")
    job = f"{JOB}\nfrom own import own\nprint(own())"
    assert "111" in run(install, job=job)
    (install / "far.py").write_text(f"{top}@inlined\ndef far(): return 2222")
    assert "2222" in run(install, job=job)


def test_a_full_disk_only_keeps_a_kernel_from_being_saved(install):
    run(install, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert not list(install.rglob("*_half_chords*"))


def test_a_read_only_install_uses_the_home_folder_or_else_says_why_it_compiles(install):
    folders = [install, *(path for path in install.rglob("*") if path.is_dir())]
    try:
        for folder in folders:
            folder.chmod(0o555)
        assert "NUMBA_CACHE_DIR" in run(install, obey_permissions)
        install.chmod(0o755)
        assert "later runs reuse it" in run(install, obey_permissions)
        [file] = install.rglob("*.nbc")
        assert install / "mocapstudio" not in file.parents
    finally:
        for folder in folders:
            folder.chmod(0o755)
