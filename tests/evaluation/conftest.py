import csv
import sys
import textwrap

import pytest

import mocapstudio
from mocapstudio import Clip
from mocapstudio.interpolation import plugin_loading
from mocapstudio.interpolation.methods import BUILT_IN, METHODS
from tests.support.clips import random_clip

PLUGIN = """
import os, random, sys, time
from pathlib import Path
import numpy as np
from mocapstudio.interpolation.plugins import method

@method
def {name}(keys):
    index = np.searchsorted(keys.key_frames, keys.frames, "right") - 1
    rotations, translations = keys.rotations[index], keys.translations[index]
{body}
    return rotations, translations
"""


@pytest.fixture(autouse=True)
def no_plugin_outlives_its_test():
    path = list(sys.path)
    yield
    plugin_loading.forget_plugin_files()
    for name in set(METHODS) - set(BUILT_IN):
        del METHODS[name]
    sys.path[:] = path


@pytest.fixture
def plugin(tmp_path):
    """Writes a plugin that holds each key, after running `body`."""

    def write(body="pass", name="mine"):
        file = tmp_path / "plugins" / f"{name}.py"
        file.parent.mkdir(exist_ok=True)
        file.write_text(PLUGIN.format(name=name, body=textwrap.indent(textwrap.dedent(body), "    ")))
        return file

    return write


@pytest.fixture
def folder(tmp_path):
    """Writes synthetic clips with one skeleton, under these names and of these lengths."""

    def write(**lengths):
        whole, first = random_clip(3, frames=sum(lengths.values()), degrees=120), 0
        (tmp_path / "clips").mkdir(exist_ok=True)
        for name, length in lengths.items():
            part = Clip.from_coordinates(whole.skeleton, 1 / 30, whole.coordinates[first : first + length])
            mocapstudio.save(part, tmp_path / "clips" / f"{name}.bvh")
            first += length
        return tmp_path / "clips"

    return write


@pytest.fixture
def rows():
    def read(path):
        with path.open(encoding="utf-8", newline="") as stream:
            return list(csv.DictReader(stream))

    return read
