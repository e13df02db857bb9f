"""What some tests need from the machine: real clips, outside programs and time."""

import contextlib
import functools
import importlib.util
import itertools
import json
import os
import warnings
from pathlib import Path

import pytest

import mocapstudio
from mocapstudio.rendering.renderer import Renderer

CORPUS = Path(os.environ["MOCAPSTUDIO_CORPUS"]) if os.environ.get("MOCAPSTUDIO_CORPUS") else None
EXPECTED = json.loads((CORPUS / "expected.json").read_text()) if CORPUS else {}
READABLE = [name for name, entry in EXPECTED.items() if entry["outcome"] != "refused"]
_FOREIGN = CORPUS and CORPUS.parent / "foreign" / "expected.json"
FOREIGN = json.loads(_FOREIGN.read_text()) if _FOREIGN and _FOREIGN.exists() else {}
THOROUGH = os.environ.get("MOCAPSTUDIO_THOROUGH") == "1"
slow = pytest.mark.skipif(not THOROUGH, reason="it is slow, so it needs MOCAPSTUDIO_THOROUGH=1")


def amount(usual, thorough):
    """How much of a sweep to run. Only the quantity may differ: both must reach the same checks."""
    return thorough if THOROUGH else usual


def share(cases, one_in, first=0):
    """All the cases if thorough, and otherwise one in so many."""
    return amount(list(cases)[first::one_in], list(cases))


def crossed(*axes):
    """Every combination if thorough, and otherwise just enough to meet each value of each axis."""
    axes = [list(axis) for axis in axes]
    turns = range(max(map(len, axes)) if all(axes) else 0)
    return amount(
        [tuple(axis[n % len(axis)] for axis in axes) for n in turns], list(itertools.product(*axes))
    )


def real_file(name):
    """The path of a real clip, such as 'cmu/05_20.bvh'."""
    if CORPUS is None:
        pytest.skip("MOCAPSTUDIO_CORPUS does not name a folder of real clips")
    return CORPUS / name


def foreign_file(name):
    """The path of a real file of another format, such as 'gltf/Fox.glb'."""
    if name not in FOREIGN:
        pytest.skip("there is no folder 'foreign' of real files beside MOCAPSTUDIO_CORPUS")
    return CORPUS.parent / "foreign" / name


def real_clip(name):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", mocapstudio.MocapWarning)
        return mocapstudio.load(real_file(name))


def require(present, packages):
    """Skips a test whose outside programs are missing, except in CI, where it must run."""
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {packages}")


@functools.cache
def _has_opengl():
    with contextlib.suppress(mocapstudio.MocapError), Renderer():
        return True
    return False


def require_opengl():
    """Tried only once, so that a later renderer that fails is a failure."""
    require(_has_opengl(), "libgl1 libegl1 libgl1-mesa-dri")


def require_pytorch():
    require(importlib.util.find_spec("torch"), "PyTorch, from the extra `train`")
