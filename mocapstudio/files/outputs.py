"""What a job may write over, decided before it starts.

A file that the user named may be replaced, and so may our own earlier output. No input ever is. Anything else
in the way stops the job, unless it is forced. Nothing that we did not write is deleted.
"""

import contextlib
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from mocapstudio.formats.files import PathLike, check_writable, located
from mocapstudio.formats.table import is_ours
from mocapstudio.problems import MocapError, counted, reason_of


def check_outputs(
    inputs: Iterable[PathLike | None],
    named: Iterable[PathLike | None] = (),
    derived: Iterable[Path] = (),
    force: bool = False,
    may_replace: Callable[[Path], bool] = is_ours,
) -> None:
    """`named` outputs are those that the user typed, and `derived` those whose names we chose."""
    read, derived = {file_identity(file) for file in inputs if file is not None} - {None}, list(derived)
    for output in (*filter(None, named), *derived):
        if file_identity(output) in read:
            what = (
                "an input; choose another folder, or move this file" if output in derived else "its own input"
            )
            raise MocapError(located(output, None, f"the output would replace {what}"))
    existing = [output for output in derived if os.path.lexists(output)]
    for output in existing:
        check_writable(output)
    if not force and (foreign := [output for output in existing if not may_replace(output)]):
        others = f" (nor {counted(len(foreign) - 1, 'other file')} there)" if foreign[1:] else ""
        cause = f"this is not an earlier output of ours{others}, so nothing was written"
        raise MocapError(located(foreign[0], None, f"{cause}; choose another place (--force replaces it)"))


def file_identity(path: PathLike) -> tuple[int, int] | None:
    """The same for every name that a file has."""
    with contextlib.suppress(OSError, ValueError):
        status = Path(path).stat()
        return status.st_dev, status.st_ino
    return None


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise MocapError(located(folder, None, "this is a file, and the outputs need a folder")) from None
    except OSError as error:
        raise MocapError(located(folder, None, f"the folder cannot be made: {reason_of(error)}")) from None
