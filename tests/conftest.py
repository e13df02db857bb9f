import gc
import os
import sys
from typing import NamedTuple

import pytest
from hypothesis import settings

from mocapstudio.cli.app import main
from tests.support.mirror import serving
from tests.support.needs import amount

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=amount(20, 40), database=None
)
settings.load_profile("seeded")


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Runs `mocapstudio ARGS` in this process. A traceback fails the test."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Outcome(stopped.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def no_plots(monkeypatch):
    """For the tests that are about numbers: drawing takes most of a small run's time."""
    monkeypatch.setattr("mocapstudio.report.bench_plots.pictures", _blank_pictures)


def _blank_pictures(findings, name, kinds=("png",)):
    signed = {"png": b"tEXtSoftware\0mocapstudio", "pdf": b"/Creator (mocapstudio)"}
    return {kind: signed[kind] for kind in kinds}


def pytest_configure():
    """For this process, and for the hundreds that the tests start."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each would compile the package's source again
    sys.dont_write_bytecode = False
    for threads in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(threads, "1")  # idle ones spin, on cores that other tests need


def pytest_collection_finish():
    gc.freeze()  # all that is imported stays, so no collection need visit it


def pytest_collection_modifyitems(items):
    """The window's tests are the longest, so they start first and do not leave one core idle at the end."""
    items.sort(
        key=lambda item: (item.path.name != "test_random_actions.py", item.path.parent.name != "window")
    )


@pytest.fixture
def mirror(monkeypatch):
    """Every download in the tests is from this server."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving() as server:
        yield server
