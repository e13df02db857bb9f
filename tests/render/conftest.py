import pytest

from mocapstudio.rendering.renderer import Renderer
from tests.support.needs import require_opengl


@pytest.fixture(scope="module")
def renderer():
    require_opengl()
    with Renderer() as made:
        yield made
