"""Runs writers under faults, each in a fork of this process, so that none waits for imports.

Each line of input is `[writer, source, path, fault, detail]`; the reply is `[exit code, what it printed]`.
"""

import contextlib
import ctypes
import io
import json
import locale
import os
import resource
import signal
import sys
import threading
import traceback
from pathlib import Path

from mocapstudio import MocapError
from tests.support.writers import OTHER_WRITERS, WRITERS

INTERRUPTED = 130


def obey_permissions():
    """Root gives up its right to write anywhere, for itself and for the programs that it starts."""
    if os.geteuid() == 0:
        libc, drop_from_bounding_set, override, version = ctypes.CDLL(None), 24, 1, 0x20080522
        libc.prctl(drop_from_bounding_set, override, 0, 0, 0)
        assert libc.capset((ctypes.c_uint32 * 2)(version, 0), (ctypes.c_uint32 * 6)()) == 0


def signal_while_writing(folder, number):
    """At the first write, flush or rename that finds new bytes in `folder`. The whole group gets it."""

    def is_output(file):
        return file.is_file() and file.name != "owner"

    def files():
        return {(file, file.stat().st_size) for file in folder.rglob("*") if is_output(file)}

    def watch(frame, event, function):
        is_writing = event == "c_call" and function.__name__ in ("write", "writelines", "fsync")
        if is_writing and any(size for _, size in files() - before):
            sys.setprofile(None)
            os.killpg(0, number)

    def start_watching(event, arguments):
        if event == "open" and str(folder) in str(arguments[0]) and not started:
            started.append(True)
            sys.setprofile(watch)
            threading.setprofile(watch)

    before, started = files(), []
    os.setsid()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.addaudithook(start_watching)


def arrange(fault, detail, path):
    if fault == "full":
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (detail, detail))
    elif fault == "read-only":
        obey_permissions()
    elif fault == "signal":
        signal_while_writing(path.parent, detail)
    elif fault == "locale":
        os.environ.update(detail)
        locale.setlocale(locale.LC_ALL, "")
        assert locale.localeconv()["decimal_point"] == ","


def exit_code(writer, source, path, fault, detail):
    try:
        arrange(fault, detail, Path(path))
        (WRITERS | OTHER_WRITERS)[writer](Path(source), Path(path))
    except SystemExit as stop:
        return stop.code or 0
    except MocapError as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


def forked(request):
    reading, writing = os.pipe()
    if not (child := os.fork()):
        os.dup2(writing, 1)
        os.dup2(writing, 2)
        sys.stdout = sys.stderr = os.fdopen(writing, "w", buffering=1)
        code = exit_code(*request)
        os._exit(code)
    os.close(writing)
    with os.fdopen(reading, errors="replace") as stream:
        said = stream.read()
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), said


def unforked(request):
    """A run with no fault loads what the forks will need."""
    with contextlib.redirect_stdout(io.StringIO()) as said, contextlib.redirect_stderr(said):
        return exit_code(*request), said.getvalue()


if __name__ == "__main__":
    for line in sys.stdin:
        request = json.loads(line)
        # OpenGL does not survive a fork.
        run = forked if request[3] or request[0].startswith("render") else unforked
        print(json.dumps(run(request)), flush=True)
