"""One Blender for all the tests of a process, since starting it takes longer than most of its jobs.

Blender's own Python runs this file. Each line of its input is a script and its arguments.
"""

import atexit
import functools
import json
import os
import runpy
import subprocess
import sys
import traceback
from pathlib import Path

_HOME = Path(__file__).parents[2] / ".venv" / "blender"


@functools.cache
def _started():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    process = subprocess.Popen([_HOME / "bin" / "python", "-P", __file__], text=True, **pipes)
    atexit.register(process.kill)
    return process


def run_in_blender(script, *arguments):
    """Each script starts from a new scene of its own."""
    from tests.support.needs import require

    require((_HOME / "installed").exists(), "Blender's bpy (tools/install-players)")
    process = _started()
    print(json.dumps([str(word) for word in (script, *arguments)]), file=process.stdin, flush=True)
    if not (reply := process.stdout.readline()):
        _started.cache_clear()
        raise AssertionError(f"Blender ended with status {process.wait()}")
    assert not json.loads(reply), json.loads(reply)


if __name__ == "__main__":
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # for Blender's own chatter
    for line in sys.stdin:
        sys.argv, failure = json.loads(line), ""
        try:
            runpy.run_path(sys.argv[0], run_name="__main__")
        except Exception:
            failure = traceback.format_exc()
        print(json.dumps(failure), file=replies, flush=True)
