"""Telling what a file really is, when it is not what it was given as."""

import contextlib
import re
from pathlib import Path

from mocapstudio.formats.files import PathLike, located, read_bytes
from mocapstudio.problems import MocapError

_HEAD_BYTES = 2048
# How it starts, what it then is, and what to do; or the suffix under which it opens.
_KINDS = (
    (rb"version https://(git-lfs|hawser)", "a Git LFS pointer", "`git lfs pull` fetches the file"),
    (rb"(/annex|(\.\./)*\.git/annex)/objects/", "a git-annex pointer", "`git annex get` fetches it"),
    (rb"(?i)\s*<(!doctype html|html)", "a web page", "download the raw file"),
    (rb"(?i)\s*HIERARCHY\s", "a BVH file", ".bvh"),
    (rb"(?s)Kaydara FBX|\s*; FBX |.*FBXHeaderExtension", "an FBX file", ".fbx"),
    (rb"glTF", "a binary glTF file", ".glb .gltf .vrma"),
    (rb'\s*\{\s*"(asset|accessors)"', "a glTF file", ".gltf .glb .vrma"),
    (rb'(?i)"?PathFileType', "a TRC file of marker positions", ".trc"),
    (rb"(?s)\x02\x50.{0,500}\x00", "a C3D file of marker positions", ".c3d"),
    (rb"(?ims).*^:(FULLY-SPECIFIED|DEGREES|RADIANS)", "an AMC file", ".amc"),
    (rb"(?ims).*^:(bonedata|root)\s", "an ASF skeleton", ".asf"),
    (rb"(?s)PK\x03\x04.{26,100}\.npy|\x93NUMPY", "a NumPy file", ".npz .npy"),
    (
        rb"(?s)PK\x03\x04.{26}(\[Content_Types|mimetype)|\xd0\xcf\x11\xe0",
        "a workbook",
        "save the table as CSV",
    ),
    (rb"PK\x03\x04", "a zip archive", "unpack it first"),
    (rb"\x1f\x8b", "a gzip archive", "unpack it first"),
)


def recognised(content: bytes) -> tuple[str, str] | None:
    """What a file that starts so is, and the advice or suffixes that go with that."""
    head = content[:_HEAD_BYTES].removeprefix(b"\xef\xbb\xbf")
    return next(((what, advice) for start, what, advice in _KINDS if re.match(start, head)), None)


def read_table_bytes(path: PathLike, limit: int) -> bytes:
    """Of a file that should be text, and may have been saved in a spreadsheet's own format."""
    content = read_bytes(path, limit)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise MocapError(located(path, None, "this is a workbook or an archive; save the table as CSV"))
    return content


def _head_of(path: PathLike) -> bytes | None:
    """None for a pipe, which can be read only once, and for what cannot be read."""
    with contextlib.suppress(OSError, ValueError):
        if Path(path).is_file():
            with Path(path).open("rb") as stream:
                return stream.read(_HEAD_BYTES)
    return None


def why_no_list(path: PathLike) -> str | None:
    """The cause, if a file that is given as a list of keys, markers or names holds motion."""
    found = recognised(_head_of(path) or b"")
    return f"this is {found[0]}, not a list" if found and found[1][0] == "." else None


def why_mistaken(path: PathLike, suffix: str) -> str | None:
    """The cause, if a file that could not be read as `suffix` is plainly something else."""
    head = _head_of(path)
    if head is not None and not head.strip() and len(head) < _HEAD_BYTES:
        return "the file is empty"
    if not head or not (found := recognised(head)):
        return None
    what, advice = found
    if suffix in advice.split() or (suffix == ".npz" and "zip" in what):
        return None
    return f"this is {what} ({f'its name must end in {advice.split()[0]}' if advice[0] == '.' else advice})"
