"""One whole command's time and memory."""

import subprocess
import sys
from typing import NamedTuple

# A process starts with its parent's peak of memory, so a small one stands between it and the bench.
_LAUNCHER = """
import os, subprocess, sys, time
began = time.perf_counter()
_, status, used = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - began, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024e-6)
sys.exit(status != 0)
"""


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # the peak of its largest process
    said: str


def run(env: dict[str, str] | None, *arguments: object) -> Run:
    command = [sys.executable, "-m", "mocapstudio", *map(str, arguments)]
    launched = [sys.executable, "-I", "-c", _LAUNCHER, *command]
    done = subprocess.run(launched, env=env, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    return Run(*map(float, done.stdout.split()), done.stderr)
