"""What some tests need from the machine: real clips and outside programs."""

import json
import os
import warnings
from pathlib import Path

import pytest

import mocapstudio

CORPUS = Path(os.environ["MOCAPSTUDIO_CORPUS"]) if os.environ.get("MOCAPSTUDIO_CORPUS") else None
EXPECTED = json.loads((CORPUS / "expected.json").read_text()) if CORPUS else {}
READABLE = [name for name, entry in EXPECTED.items() if entry["outcome"] != "refused"]


def real_file(name):
    """The path of a real clip, such as 'cmu/05_20.bvh'."""
    if CORPUS is None:
        pytest.skip("MOCAPSTUDIO_CORPUS does not name a folder of real clips")
    return CORPUS / name


def real_clip(name):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", mocapstudio.MocapWarning)
        return mocapstudio.load(real_file(name))


def require(present, packages):
    """Skips a test whose outside programs are missing, except in CI, where it must run."""
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {packages}")
