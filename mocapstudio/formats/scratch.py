"""Hidden folders for unfinished files, which go when their work ends, however it ends.

Each holds an open `owner` file. The system lets go of that file even when the process is killed, so the next
write in the same place can tell what is abandoned, and removes it.
"""

import atexit
import contextlib
import os
import platform
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

PREFIX = ".mocapstudio-"
_OWNER = "owner"
_DAY = 86_400
_CROWD = 100

_crowded = set[Path]()  # listing these for every file of a batch would take longer than the writing


@contextlib.contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """An empty folder inside `parent`, or else among the system's temporary files."""
    # Beside an output it inherits the permissions, and so passes them on to the file.
    mode = 0o777 if parent else 0o700
    if parent is None:
        import tempfile

        parent = Path(tempfile.gettempdir())
    if parent not in _crowded:
        sweep(parent)
    held, maker = parent / f"{PREFIX}{secrets.token_hex(6)}", os.getpid()
    try:
        held.mkdir(mode)
        with (held / _OWNER).open("wb", buffering=0) as owner:
            if _lock(owner):
                owner.write(_this_machine())
            (held / "new").mkdir()
            yield held / "new"
    finally:
        if os.getpid() == maker:  # a forked worker can get here too, as it drops its parent's exit handlers
            shutil.rmtree(held, ignore_errors=True)


def lasting_folder() -> Path:
    """A scratch folder for as long as this process runs."""
    atexit.register((held := contextlib.ExitStack()).close)
    return held.enter_context(scratch_folder())


def sweep(parent: Path) -> None:
    """Remove the scratch folders in `parent` whose process has gone."""
    with contextlib.suppress(OSError):
        if len(names := os.listdir(parent)) > _CROWD:  # noqa: PTH208 - a Path for each is ten times slower
            _crowded.add(parent)
        for folder in (parent / name for name in names if name.startswith(PREFIX)):
            with contextlib.suppress(OSError):
                if _is_abandoned(folder):
                    shutil.rmtree(folder, ignore_errors=True)


def _is_abandoned(folder: Path) -> bool:
    # One that is not signed may be just starting, and a shared disk may not show another machine's lock.
    is_old = time.time() - folder.stat().st_mtime > _DAY
    if not (file := folder / _OWNER).exists():
        return is_old and not any(folder.iterdir())
    with file.open("rb+") as owner:
        if not ((owner.read(300) == _this_machine() or is_old) and _lock(owner)):
            return False
    if sys.platform == "win32":
        file.unlink()  # refused while any process has it open
    return True


def _lock(owner: BinaryIO) -> bool:
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(owner, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            return False
    return True


def _this_machine() -> bytes:
    return os.fsencode(f"mocapstudio on {platform.node()}\n")
