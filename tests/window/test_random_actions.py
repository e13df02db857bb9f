import json
import subprocess
import sys
from pathlib import Path

from tests.support.needs import amount, slow
from tests.support.windows import environment


@slow
def test_random_actions_raise_nothing_and_undo_to_the_first_document(display, tmp_path):
    actions = amount(750, 5000)
    command = [sys.executable, "-m", "tests.support.monkey", "1", str(actions), tmp_path]
    root = Path(__file__).parents[2]
    run = subprocess.run(
        command, cwd=root, env=environment(display, tmp_path), capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    last_edits = json.loads(run.stdout)
    assert sum(last_edits.values()) == actions
    assert {"Add", "Change", "Draw", "Move", "Pull", "Record", "Reduce", "Set"} <= set(last_edits)
