"""Versioned JSON files, checked against a schema when they are read."""

import re
from typing import Any, TypeVar

import msgspec

from mocapstudio.formats import text
from mocapstudio.formats.files import PathLike, located, read_bytes, replacing
from mocapstudio.problems import MocapError, printable

Schema = TypeVar("Schema")

_MAX_BYTES = 1 << 30


def write_json(saved: object, path: PathLike) -> None:
    """Indented, so that people can read and diff it, but with each list of numbers on one line."""
    try:
        content = msgspec.json.format(
            msgspec.json.encode(saved, enc_hook=lambda numpy_value: numpy_value.tolist()), indent=2
        )
    except UnicodeError:
        raise MocapError(located(path, None, "it would hold a name that is not valid Unicode")) from None
    # A string cannot hold a raw line break, so this never reaches into one.
    content = re.sub(rb"\[\n[-+\d\se.,\[\]]*\]", lambda found: b"".join(found[0].split()), content)
    with replacing(path) as temporary:
        temporary.write_bytes(content + b"\n")


def read_json(path: PathLike, schema: type[Schema], kind: str, newest: int) -> Schema:
    """The file's content. Its `format` must be `kind`, and its `version` no later than `newest`."""
    content = text.decode(read_bytes(path, _MAX_BYTES), path).encode(errors="replace")
    data = _parse(path, content)
    if not isinstance(data, dict) or data.get("format") != kind:
        raise MocapError(located(path, None, f"this is not a {kind}"))
    if isinstance(version := data.get("version"), int) and version > newest:
        cause = f"it was saved by a newer mocapstudio (format {version}; this one reads up to {newest})"
        raise MocapError(located(path, None, f"{cause}, so update to open it"))
    try:
        return msgspec.convert(data, schema)
    except msgspec.ValidationError as error:
        cause = printable(str(error)).replace("`$.", "`").replace(" - at", " at")
        raise MocapError(
            located(path, None, f"the {kind} is not valid: {cause[0].lower()}{cause[1:]}")
        ) from None


def _parse(path: PathLike, content: bytes) -> Any:
    if not content.strip():
        raise MocapError(located(path, None, "the file is empty"))
    try:
        return msgspec.json.decode(content)
    except RecursionError:
        raise MocapError(located(path, None, "the JSON is nested too deeply")) from None
    except msgspec.MsgspecError as error:
        if "truncated" in str(error):
            raise MocapError(located(path, None, "the file is cut short: its JSON ends too soon")) from None
        cause, *place = re.split(r" \(byte (\d+)\)", str(error).removeprefix("JSON is malformed: "))
        line = content.count(b"\n", 0, int(place[0])) + 1 if place else None
        raise MocapError(located(path, line, f"this is not valid JSON: {printable(cause)}")) from None
