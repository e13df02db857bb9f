import pytest

from mocapstudio import MocapError
from mocapstudio.rendering.renderer import Renderer
from tests.support.needs import require


@pytest.fixture(scope="module")
def renderer():
    try:
        made = Renderer()
    except MocapError:
        require(False, "libgl1 libegl1 libgl1-mesa-dri")
    with made:
        yield made
