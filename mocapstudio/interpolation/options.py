"""A method's options: declared, or read from a plugin's parameters; parsed from text; and the files named."""

import hashlib
import inspect
import math
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mocapstudio.problems import MocapError, UsageError, printable, quoted, reason_of

Setting = float | bool | str

_KINDS: dict[str, type] = {
    "Path": Path,
    "PathLike": Path,
    "str": str,
    "float": float,
    "int": int,
    "bool": bool,
}
_TRUTH = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)


@dataclass(frozen=True)
class Option:
    name: str
    default: Setting | None
    summary: str = ""
    low: float = -math.inf
    high: float = math.inf
    kind: type | None = None  # None takes whatever the text looks like
    is_required: bool = False

    def parsed(self, text: str) -> Setting:
        if self.kind is bool or (self.kind is None and text.lower() in ("true", "false")):
            if text.lower() not in _TRUTH:
                raise UsageError(f"{self.name} is true or false, not {quoted(text)}")
            return _TRUTH[text.lower()]
        if self.kind in (int, None) and re.fullmatch(r"[+-]?[0-9]{1,30}", text):
            return int(text)
        if self.kind in (float, None) and self.low <= (number := _number(text)) <= self.high:
            return number
        if self.kind in (int, float):
            limits = f" from {self.low:g} to {self.high:g}" if math.isfinite(self.low) else ""
            kind = "a whole number" if self.kind is int else "a number"
            raise UsageError(f"{self.name} is {kind}{limits}, not {quoted(text)}")
        if not text:
            raise UsageError(f"{self.name} needs a value, as in {self.name}=…")
        return text

    def file(self, value: Setting | None) -> Path | None:
        """What a path names, there or not; or the file that any other text happens to name."""
        if not value or not isinstance(value, str):
            return None
        # Unlike pathlib's, these never raise. A shell leaves the ~ of `weights=~/w.npz` as it is.
        place = os.path.expanduser(value)  # noqa: PTH111
        is_folder = os.path.isdir(place) and Path(value).name != value  # noqa: PTH112
        is_there = is_folder or os.path.isfile(place)  # noqa: PTH113
        return Path(place) if is_there or self.kind is Path else None


def _number(text: str) -> float:
    """NaN if it is no finite number."""
    try:
        return number if math.isfinite(number := float(text.replace(",", "."))) else math.nan
    except ValueError:
        return math.nan


def options_of(function: Callable[..., Any]) -> tuple[tuple[Option, ...], bool]:
    """The parameters after the first that text can set, and whether it takes any other as well."""
    try:
        parameters = list(inspect.signature(function).parameters.values())[1:]
    except (TypeError, ValueError):
        return (), False
    options = []
    for each in parameters:
        is_required = each.default is each.empty
        default = None if is_required else each.default
        is_named = each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY) and each.name[0] != "_"
        if is_named and isinstance(default, Setting | int | Path | None):
            # As text, since an annotation may be a string, and may be optional.
            words = re.findall(r"\w+", str(each.annotation))
            kind = next((kind for word, kind in _KINDS.items() if word in words), None)
            if kind is None and default is not None:
                # `scale=1` is no promise of a whole number.
                kind = Path if isinstance(default, Path) else None if type(default) is int else type(default)
            default = str(default) if isinstance(default, Path) else default
            options.append(Option(each.name, default, kind=kind, is_required=is_required))
    return tuple(options), any(each.kind is each.VAR_KEYWORD for each in parameters)


def files_under(path: Path) -> dict[str, Path]:
    """A file, or those of a folder, by their place from its parent."""
    found = [file for file in sorted(path.rglob("*")) if file.is_file()] if path.is_dir() else [path]
    return {Path(path.absolute().name, file.relative_to(path)).as_posix(): file for file in found}


def digest_of(path: Path) -> str:
    """The SHA-256 of a file, or one that covers the names and contents in a folder."""
    try:
        if path.is_dir():
            inside = [(place.partition("/")[2], digest_of(file)) for place, file in files_under(path).items()]
            return hashlib.sha256(ascii(inside).encode()).hexdigest()
        if path.exists() and not path.is_file():  # opening a pipe would wait
            raise OSError("it is not a plain file")
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except (OSError, ValueError) as error:
        cause = reason_of(error)
        raise MocapError(f"{printable(str(path))}: the method's file cannot be read: {cause}") from None
