from typing import NamedTuple

import pytest
from hypothesis import settings

from mocapstudio.cli.app import main
from tests.support.mirror import serving

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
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
