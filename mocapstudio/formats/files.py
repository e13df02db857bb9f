"""Reading files with clear errors, and writing them so that a failure leaves the old file whole."""

import contextlib
import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO

from mocapstudio.formats.scratch import scratch_folder
from mocapstudio.problems import MocapError, UsageError, near_match, one_of, printable, reason_of

PathLike = str | os.PathLike[str]

_copies: ContextVar[Mapping[Path, Path] | None] = ContextVar("copies", default=None)


def located(path: PathLike, line: int | None, cause: str) -> str:
    """A message that starts with the file and, where there is one, the line."""
    return f"{printable(os.fspath(path))}{f', line {line}' if line else ''}: {cause}"


def read_bytes(path: PathLike, limit: int) -> bytes:
    """The content of a file of at most `limit` bytes."""
    file = Path(path)
    size = f"{limit >> 30} GiB" if limit >> 30 else f"{limit >> 20} MiB"
    too_large = MocapError(located(path, None, f"the file is larger than the limit of {size}"))
    try:
        if file.is_dir():
            raise MocapError(located(path, None, "this is a folder, not a file"))
        if file.stat().st_size > limit:
            raise too_large
        if file.is_file():
            return file.read_bytes()
        with file.open("rb") as stream:  # a pipe has no size to check first
            content = stream.read(limit + 1)
    except FileNotFoundError:
        raise MocapError(located(path, None, f"there is no such file{_similar_file(file)}")) from None
    except OSError as error:
        raise MocapError(located(path, None, f"the file cannot be read: {reason_of(error)}")) from None
    except ValueError:
        raise MocapError(located(path, None, "this is not a valid file name")) from None
    if len(content) > limit:
        raise too_large
    return content


def _similar_file(file: Path) -> str:
    try:
        return near_match(file.name, (entry.name for entry in file.parent.iterdir()))
    except OSError:
        return ""


@contextlib.contextmanager
def reading_copies(copies: Mapping[Path, Path]) -> Iterator[None]:
    """On a worker that shares no files, these stand in for the files that a job's options name."""
    token = _copies.set(copies)
    try:
        yield
    finally:
        _copies.reset(token)


def local(named: PathLike) -> Path:
    """Where this process has a file that an option names."""
    return (_copies.get() or {}).get(Path(named), Path(named))


def companion(path: PathLike, named: PathLike) -> Path:
    """A file that goes with `path`: where it is `named`, or else beside `path`, as when both have moved."""
    named, beside = local(named), Path(path).parent / Path(named).name
    return beside if not os.path.exists(named) and os.path.exists(beside) else Path(named)  # noqa: PTH110


def output_suffix(path: PathLike, allowed: Collection[str]) -> str:
    """The lower-case extension of `path`, which must be one of `allowed`."""
    suffix = Path(path).suffix.lower()
    if suffix not in allowed:
        raise UsageError(located(path, None, f"the output's name must end in {one_of(allowed)}"))
    return suffix


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A temporary file to write, with the same extension. It becomes `path` only if the block succeeds."""
    temporary = None
    if "\0" in os.fspath(path):
        raise MocapError(located(path, None, "this is not a valid file name"))
    try:
        target = Path(os.path.realpath(path))  # write through a link, and leave the link
        _check_writable(path, target)
        with scratch_folder(target.parent) as scratch:
            # Lower case, because ezc3d adds its own extension to any other.
            temporary = scratch / f"part{Path(path).suffix.lower()}"
            temporary.touch()
            yield temporary
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, temporary)
            temporary.replace(target)
    except OSError as error:
        raise MocapError(located(path, None, f"the file cannot be written: {reason_of(error)}")) from None
    except MocapError as error:
        if temporary is not None:  # a writer that was handed the temporary file knows no other name
            error.args = (str(error).replace(printable(str(temporary)), printable(os.fspath(path))),)
        raise


def write_file(path: PathLike, content: bytes | bytearray) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content)


def write_pieces(stream: BinaryIO, pieces: Iterable[bytes]) -> None:
    """The disk is set to work on each piece at once, so that little is left to wait for at the end."""
    for piece in pieces:
        stream.write(piece)
        if hasattr(os, "posix_fadvise"):
            with contextlib.suppress(OSError):  # it is only advice
                os.posix_fadvise(
                    stream.fileno(), stream.tell() - len(piece), len(piece), os.POSIX_FADV_DONTNEED
                )


def check_writable(path: PathLike) -> None:
    """Refuse an output that plainly cannot be written, before any work is done for it."""
    with contextlib.suppress(OSError, ValueError):  # `replacing` reports these
        _check_writable(path, Path(os.path.realpath(path)))


def _check_writable(path: PathLike, target: Path) -> None:
    if not target.parent.is_dir():
        raise MocapError(
            located(path, None, f"the folder {printable(str(Path(path).parent))} does not exist")
        )
    if target.is_dir():
        raise MocapError(located(path, None, "this is a folder, not a file"))
    # Renaming over it would succeed, but the user did not mean it to be replaced.
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        raise MocapError(located(path, None, "the file is read-only, or is not an ordinary file"))
    if not os.access(target.parent, os.W_OK):
        raise MocapError(located(path, None, "the file cannot be written: its folder is read-only"))
