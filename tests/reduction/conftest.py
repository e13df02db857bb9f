import pytest

from mocapstudio.files.reductions import write_reduction
from mocapstudio.reduction.reduce import reduce


@pytest.fixture(scope="module")
def reduced(tmp_path_factory):
    """Reduces a clip whose unit is the centimetre, unless told otherwise; gives the result and its file."""
    folder = tmp_path_factory.mktemp("reduced")

    def run(clip, *tolerance, suffix=".glb", **settings):
        path = folder / f"out{suffix}"
        return write_reduction(reduce(clip, *tolerance, **({"unit": "cm"} | settings)), path), path

    return run
