"""Copies of unsaved work, and finding those that a studio left behind when it was killed.

Each running studio holds a lock on its own copy. The system frees the lock however the process ends, so a
copy whose lock can be taken has no owner.
"""

import contextlib
import os
import secrets
from pathlib import Path

from filelock import FileLock

from mocapstudio.document.document import Document
from mocapstudio.document.storage import DOCUMENT_SUFFIX, save_document
from mocapstudio.problems import MocapError


class Autosave:
    def __init__(self, folder: Path, name: str | None = None) -> None:
        name = name or secrets.token_hex(8)
        self.path = folder / f"{name}{DOCUMENT_SUFFIX}"
        self._origin = folder / f"{name}.origin"  # holds the path that the work was last saved to
        self._lock = FileLock(folder / f"{name}.lock", thread_local=False)

    def claim(self) -> bool:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            if not self._lock.is_locked:
                self._lock.acquire(timeout=0)
        except OSError:  # which a lock held elsewhere also raises
            return False
        return True

    def write(self, document: Document, origin: Path | None) -> None:
        try:
            if not self.claim():
                raise MocapError(f"the folder {self.path.parent} cannot be written")
            save_document(document, self.path)
            self._origin.write_bytes(os.fsencode(origin or ""))
        except (MocapError, OSError) as error:
            raise MocapError(f"autosave is not working, so save your work yourself: {error}") from None

    @property
    def origin(self) -> Path | None:
        with contextlib.suppress(OSError):
            if content := self._origin.read_bytes():
                return Path(os.fsdecode(content))
        return None

    def release(self) -> None:
        """Leave the copy for a later run to find."""
        self._lock.release(force=True)

    def discard(self) -> None:
        with contextlib.suppress(OSError):
            self.path.unlink(missing_ok=True)
            self._origin.unlink(missing_ok=True)
            self.release()
            Path(self._lock.lock_file).unlink(missing_ok=True)


def claim_abandoned(folder: Path) -> Autosave | None:
    """The latest copy that no running studio owns."""
    with contextlib.suppress(OSError):
        for file in sorted(folder.glob(f"[!.]*{DOCUMENT_SUFFIX}"), key=lambda file: -file.stat().st_mtime):
            copy = Autosave(folder, file.name.removesuffix(DOCUMENT_SUFFIX))
            if copy.claim():
                return copy
    return None
