import json
import subprocess
import sys
from pathlib import Path

FUZZER = Path(__file__).parents[2] / "tools" / "fuzz.py"


def test_damaged_files_raise_only_the_projects_error_and_stay_in_bounds():
    done = subprocess.run([sys.executable, FUZZER, "--cases", "2400"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    outcomes = json.loads(done.stdout)
    for kind in ("bvh", "markers", "keys", "scene", "acclaim", "marker_sets", "arrays"):
        assert outcomes[f"{kind} read"] > 20 and outcomes[f"{kind} refused"] > 20
