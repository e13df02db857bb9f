"""Every file format: its names, what it can hold, and how it is read, written and recognised.

Help, dialogs, folder scans and the verbs all read this table. It imports a format's code only on use.
"""

import importlib
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, NamedTuple

from mocapstudio.formats.files import PathLike, check_writable, located, output_suffix
from mocapstudio.formats.mistaken import why_mistaken
from mocapstudio.problems import MocapError, one_of

Content = Literal[
    "motion",
    "keys",
    "character",
    "traces",
    "movie",
    "drawing",
    "plot",
    "report",
    "document",
    "figure",
    "scene",
]

# BVH has no comments, so a reduction is marked by digits on its frame time, past any that a float can hold.
REDUCED_BVH_MARK = "0000066227"
# A glTF file that is written again gains nothing but this blank space, at the start of its JSON.
REWRITTEN_GLTF_MARK = b"{\t \t"
_HEAD_BYTES, _TAIL_BYTES = 1 << 20, 1 << 14


def _code(module: str, function: str) -> Callable[..., Any]:
    def call(*arguments: Any, **options: Any) -> Any:
        return getattr(importlib.import_module(f"{__package__}.{module}"), function)(*arguments, **options)

    return call


def _reader(module: str, function: str) -> Callable[..., Any]:
    def read(path: PathLike, **reading: Any) -> Any:
        try:
            return _code(module, function)(path, **reading)
        except MocapError:
            if cause := why_mistaken(path, input_format(path).suffix):
                raise MocapError(located(path, None, cause)) from None
            raise

    return read


class Format(NamedTuple):
    """`read(path, **reading)` gives a clip, and `write(motion, path, unit, first_frame)` stores one."""

    title: str
    suffix: str
    holds: tuple[Content, ...] = ()  # what it is written with
    read: Callable[..., Any] | None = None
    write: Callable[..., Any] | None = None
    takes: tuple[str, ...] = ()  # the fields of `Reading` that `read` is given, besides `fps`
    unit: str | None = None  # that its lengths are turned to, if the clip's is known
    needs_real_lengths: bool = False  # always in that unit, with Y up
    is_scanned: bool = False  # whether a folder's files of this format are its clips
    companions: Callable[..., Any] | None = None  # the files that its reader finds by itself, from a path
    signature: bytes | None = None  # a pattern that only our own output has


_TRACES = (
    rb"|(\xef\xbb\xbf)?(method[,;])?(foot[,;](cycle[,;]|statistic[,;])?percent[,;]"
    rb"|frame[,;]time( \(s\))?[,;]((marker|joint)[,;]|[^\r\n]*\.r?[xyz]\b)"
    rb"[^\r\n]*\n[^\r\n]*?\d[,;]\d+[.,]\d{6,}[,;])"
)
_READS_GLTF: dict[str, Any] = {
    "read": _reader("gltf.reading", "read_gltf"),
    "takes": ("animation",),
    "is_scanned": True,
    "companions": _code("gltf.asset", "buffer_files_of"),
    "signature": rb'\A.{0,20}(\{"asset":\{"version":"2\.0","generator":"mocapstudio"|%b)'
    % re.escape(REWRITTEN_GLTF_MARK),
}
_GLTF: dict[str, Any] = _READS_GLTF | {
    "holds": ("motion", "keys", "character"),
    "write": _code("gltf.writing", "write_motion"),
    "unit": "m",
    "needs_real_lengths": True,
}
_ARRAYS: dict[str, Any] = {"read": _reader("arrays.reading", "read_arrays"), "takes": ("skeleton", "layout")}
FORMATS = (
    Format(
        "BVH motion capture",
        ".bvh",
        ("motion", "keys"),
        _reader("bvh.reading", "read_bvh"),
        _code("bvh.writing", "write_motion"),
        ("positions", "encoding", "repair"),
        is_scanned=True,
        signature=rb"\AHIERARCHY\n.*\nFrame Time: \d+\.\d*" + REDUCED_BVH_MARK.encode() + rb"\n",
    ),
    Format("glTF, binary", ".glb", **_GLTF),
    Format("glTF, text", ".gltf", **_GLTF),
    Format(
        "FBX",
        ".fbx",
        ("motion", "keys"),
        _reader("fbx.reading", "read_fbx"),
        _code("fbx.writing", "write_motion"),
        ("animation",),
        unit="cm",
        needs_real_lengths=True,
        is_scanned=True,
        signature=rb"\AKaydara FBX Binary.{0,600}CreatorS\x0b\0\0\0mocapstudio",
    ),
    Format("VRM avatar", ".vrm", ("character",), **_READS_GLTF),
    Format("VRM animation", ".vrma", ("character",), **_READS_GLTF),
    Format(
        "Acclaim motion",
        ".amc",
        read=_reader("acclaim.amc", "read_amc"),
        takes=("skeleton", "encoding"),
        is_scanned=True,
        companions=_code("acclaim.amc", "skeleton_file_of"),
    ),
    Format("Acclaim skeleton", ".asf", read=_reader("acclaim.asf", "read_skeleton"), takes=("encoding",)),
    Format(
        "NumPy arrays",
        ".npz",
        ("motion",),
        write=_code("npz", "write_npz"),
        unit="cm",
        is_scanned=True,
        signature=rb"\APK.{28}format_version\.npy.*channel_nodes\.npy",
        **_ARRAYS,
    ),
    Format("NumPy array", ".npy", **_ARRAYS),
    Format(
        "CSV table",
        ".csv",
        ("keys", "traces"),
        _reader("arrays.tables", "read_table"),
        takes=("skeleton", "layout", "animation", "encoding"),
        signature=rb"\A(joint,track,curve,frame,time,|(clip,|group,clips,)?(every|gap|tolerance),(rank,)?method,"
        rb"(metric,|(joint,)?position_mean,)" + _TRACES + rb")",
    ),
    Format(
        "TRC for OpenSim",
        ".trc",
        ("traces",),
        _reader("trc_reading", "read_trc"),
        takes=("encoding",),
        is_scanned=True,
        signature=rb"\APathFileType\t4\t\(X/Y/Z\)\t{name}\n([^\r\n]*\n){2}[^\r\n]*\t{3}\n[^\r\n]*\n\n1\t0\.0{6,}\t",
    ),
    Format(
        "C3D",
        ".c3d",
        ("traces",),
        _reader("c3d_reading", "read_c3d"),
        takes=("encoding",),
        is_scanned=True,
        signature=rb"SOFTWARE.{0,12}mocapstudio",
    ),
    Format("Angles for OpenSim", ".mot", ("traces",), signature=rb"\nsoftware=mocapstudio\n"),
    Format("MP4 movie", ".mp4", ("movie",)),
    Format("Animated GIF", ".gif", ("movie",)),
    Format("PNG picture", ".png", ("traces", "movie", "plot"), signature=rb"tEXtSoftware\0mocapstudio"),
    Format("PDF figure", ".pdf", ("drawing",), signature=rb"/Creator \(mocapstudio"),
    Format("SVG figure", ".svg", ("drawing",), signature=rb"<dc:title>mocapstudio</dc:title>"),
    Format("LaTeX table", ".tex", signature=rb"\A% Written by mocapstudio"),
    Format("Web page", ".html", ("report",), signature=rb'<meta name="generator" content="mocapstudio">'),
    Format("Web page", ".htm", ("report",)),
    Format("Studio document", ".mocap.json", ("document",)),
    Format("Figure", ".figure.json", ("figure",)),
    Format("Scene of props", ".scene", ("scene",)),
    # A document under any name, or else the record of an evaluation.
    Format("JSON", ".json", signature=rb'"format": "mocapstudio evaluation manifest"'),
)
_OPENED_AS_DOCUMENTS: tuple[Content, ...] = ("document", "figure", "scene")


def format_of(path: PathLike) -> Format | None:
    return next((known for known in FORMATS if os.fspath(path).lower().endswith(known.suffix)), None)


def _named(suffix: str) -> Format:
    return next(known for known in FORMATS if known.suffix == suffix)


def input_format(path: PathLike) -> Format:
    """Whatever is not named as something else that opens is read as BVH."""
    known = format_of(path)
    if known and known.suffix == ".json":
        return _named(".mocap.json")
    return known if known and known.suffix in readable() else _named(".bvh")


def holding(content: Content) -> dict[str, str]:
    """The title of each format that can hold this, by its suffix."""
    return {known.suffix: known.title for known in FORMATS if content in known.holds}


# Those after the formats of motion hold a marker set, and no skeleton.
CONVERTED_TO = (*holding("motion"), ".trc", ".c3d", ".csv")


def readable(clips_only: bool = False) -> dict[str, str]:
    found = {known.suffix: known.title for known in FORMATS if known.read}
    for content in () if clips_only else _OPENED_AS_DOCUMENTS:
        found |= holding(content)
    return found


def listed(content: Content | None = None) -> str:
    """The suffixes that can hold this, or else that can be opened, for a sentence."""
    return one_of(holding(content) if content else readable())


def output_format(path: PathLike, content: Content) -> Format:
    """The format that `path` names, if it can hold `content` and be written."""
    suffix = output_suffix(path, holding(content))
    check_writable(path)
    return _named(suffix)


def is_ours(path: Path) -> bool:
    """Whether this file is plainly an earlier output of ours."""
    if not (known := format_of(path)) or known.signature is None:
        return False
    try:
        with path.open("rb") as stream:
            content = stream.read(_HEAD_BYTES)
            stream.seek(max(path.stat().st_size - _TAIL_BYTES, len(content)))
            content += stream.read()
    except OSError:
        return False
    name = re.escape(path.name.encode(errors="replace"))
    return bool(re.search(known.signature.replace(b"{name}", name), content, re.S))
