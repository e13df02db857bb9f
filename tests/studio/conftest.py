import shutil

import pytest

import mocapstudio
from mocapstudio.files.changes import keyed
from mocapstudio.files.opening import open_document
from mocapstudio.studio.studio import Studio


@pytest.fixture
def document(tmp_path):
    """The synthetic walk, under a name of its own, keyed every 10th frame."""
    return keyed(open_document(shutil.copy(mocapstudio.sample_path("walk"), tmp_path / "stroll.bvh")), 10)


@pytest.fixture
def new_studio(document, tmp_path):
    made = []

    def make():
        made.append(Studio(document, home=tmp_path / "home"))
        return made[-1]

    yield make
    for studio in made:
        studio.close()
        assert not studio.messages.faults


@pytest.fixture
def studio(new_studio):
    return new_studio()
