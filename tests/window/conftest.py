import pytest

from tests.support.windows import Driver, virtual_display


@pytest.fixture(scope="session")
def display():
    with virtual_display() as name:
        yield name


@pytest.fixture
def start(display, tmp_path):
    """Starts `mocapstudio studio ARGS` in the test's folder. Each window needs a process of its own."""
    started = []

    def run(*arguments):
        started.append(Driver(display, tmp_path, *arguments))
        return started[-1]

    yield run
    for driver in started:
        driver.kill()
