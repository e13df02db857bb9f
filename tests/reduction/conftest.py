import pytest

from mocapstudio import reduce


@pytest.fixture(scope="module")
def reduced(tmp_path_factory):
    """Reduces a clip whose unit is the centimetre, unless told otherwise; gives the result and its file."""
    folder = tmp_path_factory.mktemp("reduced")

    def run(clip, *tolerance, suffix=".glb", **settings):
        path = folder / f"out{suffix}"
        curve = None if "mode" in settings or "player" in settings else "linear"  # whatever the suffix
        return reduce(clip, *tolerance, output=path, **({"unit": "cm", "curve": curve} | settings)), path

    return run
