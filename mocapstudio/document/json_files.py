"""Versioned JSON files, checked against a schema when they are read."""

import json
import re
from typing import TypeVar

import msgspec

from mocapstudio.formats.files import PathLike, located, read_bytes, write_file
from mocapstudio.formats.json_text import checked, parse_json
from mocapstudio.problems import MocapError

Schema = TypeVar("Schema")

_MAX_BYTES = 1 << 30


def write_json(saved: object, path: PathLike) -> None:
    """Indented, so that people can read and diff it, but with each list of numbers on one line."""
    plain = msgspec.to_builtins(saved, enc_hook=lambda numpy_value: numpy_value.tolist())
    try:
        content = msgspec.json.format(msgspec.json.encode(plain), indent=2)
    except UnicodeError:  # a file's name that is not UTF-8 keeps its bytes as escapes, which msgspec refuses
        content = json.dumps(plain, indent=2, ensure_ascii=False).encode(errors="backslashreplace")
    # A string cannot hold a raw line break, so this never reaches into one.
    content = re.sub(rb"\[\n[-+\d\se.,\[\]]*\]", lambda found: b"".join(found[0].split()), content)
    write_file(path, content + b"\n")


def read_json(path: PathLike, schema: type[Schema], kind: str, newest: int) -> Schema:
    """The file's content. Its `format` must be `kind`, and its `version` no later than `newest`."""
    data = parse_json(read_bytes(path, _MAX_BYTES), path, holds_paths=True)
    if not isinstance(data, dict) or data.get("format") != kind:
        raise MocapError(located(path, None, f"this is not a {kind}"))
    if isinstance(version := data.get("version"), int) and version > newest:
        cause = f"it was saved by a newer mocapstudio (format {version}; this one reads up to {newest})"
        raise MocapError(located(path, None, f"{cause}, so update to open it"))
    return checked(data, schema, path, kind)
