"""The files that methods' options name, such as checkpoints: the same content on every worker."""

import contextlib
import functools
import secrets
from pathlib import Path
from typing import NamedTuple

from mocapstudio.interpolation.options import digest_of, files_under
from mocapstudio.problems import MocapError, printable

MOST_BYTES_SENT = 2 << 30

copies: dict[str, Path] = {}  # on a cluster's worker, by key


class OptionFile(NamedTuple):
    path: Path  # absolute
    sha256: str
    key: str  # of this job's copy, which another job on the same worker must not remove

    @classmethod
    def of(cls, path: Path) -> "OptionFile":
        return cls(path.absolute(), digest_of(path), secrets.token_hex(8))

    def found(self, typed: Path) -> Path:
        """Its own place if this machine has it, since a model may read files beside it; or else the copy."""
        for place in (typed, self.path, copies.get(self.key)):
            with contextlib.suppress(MocapError, OSError):
                if place and _digest(place, self.key, _stamp(place)) == self.sha256:
                    return place
        raise MocapError(
            f"{printable(str(self.path))} changed during the run, or is missing and over "
            f"{MOST_BYTES_SENT >> 30} GB, which is too large to send"
        )


def _stamp(path: Path) -> tuple[tuple[int, int], ...]:
    return tuple(((found := file.stat()).st_size, found.st_mtime_ns) for file in files_under(path).values())


@functools.lru_cache(maxsize=64)
def _digest(path: Path, key: str, stamp: object) -> str:
    """Once for each job, and again if the file is touched."""
    return digest_of(path)
