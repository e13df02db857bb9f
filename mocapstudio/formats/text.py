"""Turning a file's bytes into text."""

import codecs
import contextlib
import math

from mocapstudio.formats.files import PathLike, located
from mocapstudio.problems import MocapError, UsageError, quoted, warn

# A few names are too little to tell code pages apart, so few are offered. Only wide text has zero bytes.
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_WESTERN = ["cp1252", "latin_1"]


def detected_encoding(sample: bytes) -> str | None:
    """The encoding of bytes that are not UTF-8, or None if they are not text."""
    from charset_normalizer import from_bytes

    offered, most_noise = (_WIDE, 0.35) if b"\0" in sample else (["utf_16", *_WESTERN], math.inf)
    whole_units = sample[: len(sample) // 2 * 2] if offered is _WIDE else sample
    found = from_bytes(whole_units, cp_isolation=offered, threshold=most_noise).best()
    return found.encoding if found else None


def decode_as(content: bytes, encoding: str, path: PathLike) -> str:
    """A last character that is cut short is left out."""
    try:
        "".encode(encoding)  # refuses codecs that are not for text, such as zip
        return codecs.getincrementaldecoder(encoding)().decode(content).removeprefix("\ufeff")
    except UnicodeError:
        raise MocapError(located(path, None, f"the file is binary, or is not {encoding} text")) from None
    except (LookupError, ValueError):
        raise UsageError(f"there is no text encoding {quoted(encoding)}") from None


def decode(content: bytes, path: PathLike, encoding: str | None = None, *, quietly: bool = False) -> str:
    """The text of a small file: UTF-8, UTF-16 or UTF-32, or else `encoding`, or Windows-1252 with a warning.

    `encoding` comes last because it is given for the clip, and a list beside it is often newer.
    """
    if b"\0" not in content:
        with contextlib.suppress(UnicodeDecodeError):
            return content.decode("utf-8-sig")
    if (found := detected_encoding(content)) is None:
        raise MocapError(located(path, None, "this is a binary file, not text"))
    if found in _WESTERN and not encoding and not quietly:
        cause = "the text is not UTF-8, so it is read as Windows-1252 (--encoding sets another)"
        warn(located(path, None, cause))
    return decode_as(content, found if found in _WIDE else encoding or found, path)
