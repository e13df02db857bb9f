import json
import os
import subprocess
import sys
from pathlib import Path

from tests.support.needs import slow

FUZZER = Path(__file__).parents[2] / "tools" / "fuzz.py"


@slow
def test_damaged_files_raise_only_the_projects_error_and_stay_in_bounds():
    # FBX takes a process for each file, and has a test of its own.
    kinds = ("bvh", "markers", "keys", "scene", "acclaim", "marker_sets", "arrays", "gltf")
    command = [sys.executable, FUZZER, "--cases", "2200", "--only", *kinds, "bvh", "bvh", "markers", "scene"]
    unoptimised = os.environ | {"NUMBA_OPT": "0"}  # the files are tiny, so compiling is most of the time
    done = subprocess.run(command, env=unoptimised, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    outcomes = json.loads(done.stdout)
    for kind in kinds:
        assert outcomes[f"{kind} read"] > 20 and outcomes[f"{kind} refused"] > 20
