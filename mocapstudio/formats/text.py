"""Working out how a text file is encoded."""

import codecs

from mocapstudio.formats.files import PathLike, located
from mocapstudio.problems import MocapError, UsageError, quoted, warn

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def wide_encoding(content: bytes) -> str | None:
    """The UTF-16 or UTF-32 encoding of `content`, told by its mark or by its zero bytes; else None."""
    for mark, name in _MARKS:
        if content.startswith(mark):
            return name
    head = content[:512]
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if len(head) >= 4 and max(even, odd) > len(head) / 4 and min(even, odd) <= len(head) / 64:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def decode_as(content: bytes, encoding: str, path: PathLike) -> str:
    try:
        try:
            return content.decode(encoding).removeprefix("\ufeff")
        except UnicodeDecodeError as error:
            if error.reason != "truncated data":  # UTF-16 or UTF-32 that was cut within its last character
                raise
            return content[: error.start].decode(encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise MocapError(located(path, None, f"the file is binary, or is not {encoding} text")) from None
    except (LookupError, ValueError):
        raise UsageError(f"there is no text encoding {quoted(encoding)}") from None


def decode_legacy(content: bytes) -> str:
    """Windows-1252, with Latin-1 for the five bytes that it leaves undefined. Never fails."""
    return content.decode("latin-1").translate(_WINDOWS_1252)


_WINDOWS_1252 = {byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(0x80, 0xA0)}


def warn_of_legacy_encoding(path: PathLike) -> None:
    warn(
        located(path, None, "the text is not UTF-8, so it is read as Windows-1252 (--encoding sets another)")
    )


def decode(content: bytes, path: PathLike, encoding: str | None = None) -> str:
    """The text of a small file: UTF-8, UTF-16 or UTF-32, or else `encoding`, or Windows-1252 with a warning.

    `encoding` comes last because it is given for the clip, and a list beside it is often newer.
    """
    if wide := wide_encoding(content):
        return decode_as(content, wide, path)
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        if encoding:
            return decode_as(content, encoding, path)
        warn_of_legacy_encoding(path)
        return decode_legacy(content)
