"""Parsing JSON and checking it against a schema, with errors that a user can act on."""

import contextlib
import json
import re
from typing import Any, TypeVar

import msgspec

from mocapstudio.formats import text
from mocapstudio.formats.files import PathLike, located
from mocapstudio.problems import MocapError, printable

Schema = TypeVar("Schema")


def parse_json(content: bytes, path: PathLike, holds_paths: bool = False) -> Any:
    content = text.decode(content, path).encode(errors="replace")
    if not content.strip():
        raise MocapError(located(path, None, "the file is empty"))
    if holds_paths and re.search(rb"\\udc[89a-f]", content):  # a byte of a name that is not UTF-8
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(content)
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


def checked(data: Any, schema: type[Schema], path: PathLike, kind: str, strict: bool = True) -> Schema:
    try:
        return msgspec.convert(data, schema, strict=strict)
    except msgspec.ValidationError as error:
        cause = printable(str(error)).replace("`$.", "`").replace(" - at", " at")
        raise MocapError(
            located(path, None, f"the {kind} is not valid: {cause[0].lower()}{cause[1:]}")
        ) from None
