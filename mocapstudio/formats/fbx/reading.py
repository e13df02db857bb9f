"""Reading an FBX file into a clip. ufbx runs in a child process, so its crash or hang is only an error."""

import codecs
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np

from mocapstudio.formats.fbx.joints import clip_of
from mocapstudio.formats.fbx.take import Reply, Request, Take
from mocapstudio.formats.files import PathLike, located, read_bytes
from mocapstudio.formats.limits import MAX_FILE_BYTES
from mocapstudio.model.clip import Clip, Origin
from mocapstudio.problems import MocapError, quoted, reason_of, tell

PATIENCE = 30.0  # seconds
_CHILD = f"import sys; sys.path[:] = sys.argv[1:]; from {__package__}.child import serve; serve()"


def read_fbx(path: PathLike, *, fps: float | None = None, animation: str | None = None) -> Clip:
    """One take, in centimetres with Y up. FBX times are in seconds, so `fps` is the rate to sample at."""
    content = read_bytes(path, MAX_FILE_BYTES).removeprefix(codecs.BOM_UTF8)  # which an editor may add
    take = _ask_child(Request(os.fspath(path), content, fps and float(fps), animation, PATIENCE))
    with np.errstate(all="ignore"):  # what overflows is refused
        clip, keys = clip_of(take, path)
    clip.origin = Origin(
        Path(path).stem, None, Path(path), "cm", animations=take.names, animation=take.name, keys=keys
    )
    return clip


def _ask_child(request: Request) -> Take:
    def failure(cause: str) -> MocapError:
        return MocapError(located(request.path, None, cause))

    # Not `multiprocessing`, which runs a user's script again, and which a pool's worker may not use.
    command = [sys.executable, "-c", _CHILD, *map(str, sys.path), str(Path(__file__).parents[3])]
    try:
        done = subprocess.run(
            command,
            input=pickle.dumps(request),
            capture_output=True,
            check=False,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError as error:
        raise failure(f"the process that reads FBX cannot be started: {reason_of(error)}") from None
    if b"Timeout (" in done.stderr:  # the child's own watchdog, which also ends an orphan
        raise failure("ufbx, which reads FBX, did not finish with this file; it is probably damaged")
    if done.returncode == 1:
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise failure(f"ufbx, which reads FBX, failed with {quoted(last_words, 120)}")
    if done.returncode:
        raise failure("ufbx, which reads FBX, crashed on this file; it is probably damaged")
    reply: Reply = pickle.loads(done.stdout)
    for level, message in reply.told:
        tell(level, message)
    if isinstance(reply.outcome, Exception):
        raise reply.outcome
    return reply.outcome
