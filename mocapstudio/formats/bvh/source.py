"""A BVH file's bytes: telling them from other things, and reading the header word by word."""

import codecs
import math
import re

from mocapstudio.formats import text
from mocapstudio.formats.files import PathLike, located, read_bytes
from mocapstudio.formats.mistaken import recognised
from mocapstudio.problems import MocapError

MAX_BYTES = 2 << 30
_SAMPLE_BYTES = 1 << 16

_CONTROL_BYTES = bytes([*range(0x01, 0x09), *range(0x0E, 0x1A)])
# No-break spaces count as spaces: they come with text copied from web pages.
_SKIP = re.compile(rb"(?:\s+|\xc2\xa0|\x1a|(?:#|//)[^\r\n]*)*+")
_WORD = re.compile(_SKIP.pattern + rb"([{}]|(?:[^\s{}\xc2]|\xc2(?!\xa0)){1,4096})")
_LINE = re.compile(rb"[^\r\n]{0,8192}")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)


def to_number(word: str) -> float | None:
    """The finite value of a decimal number, with a point or a comma; else None."""
    value = float(word.replace(",", ".")) if _NUMBER.fullmatch(word) else math.inf
    return value if math.isfinite(value) else None


class Source:
    """The file's content in an ASCII-compatible encoding, and a cursor in it.

    The rows can be gigabytes, so nothing here decodes or splits the whole content unless it must.
    """

    def __init__(self, path: PathLike, encoding: str | None = None) -> None:
        self.path = path
        content = read_bytes(path, MAX_BYTES)
        if not encoding and b"\0" in content[:512]:
            encoding = text.detected_encoding(content[:_SAMPLE_BYTES])
        if encoding:
            content = text.decode_as(content, encoding, path).encode("utf-8", "replace")
        self.content = content
        self.cursor = len(codecs.BOM_UTF8) if content.startswith(codecs.BOM_UTF8) else 0
        self.word_start = self.cursor
        self._warned_of_encoding = False

    def not_bvh(self) -> MocapError | None:
        """The error for a file that is plainly something else, whatever words it may hold."""
        head = self.content[self.cursor : self.cursor + 1024]
        if (found := recognised(head)) and found[1] != ".bvh":
            return self.error(f"this is not BVH but {found[0]}", None)
        is_binary = b"\0" in head or len(head) - len(head.translate(None, _CONTROL_BYTES)) >= 8
        return self.error("this is not BVH but a binary file", None) if is_binary else None

    def line_at(self, position: int) -> int:
        count = self.content.count
        return 1 + count(b"\n", 0, position) + count(b"\r", 0, position) - count(b"\r\n", 0, position)

    def message(self, cause: str, position: int | None) -> str:
        return located(self.path, None if position is None else self.line_at(position), cause)

    def error(self, cause: str, position: int | None) -> MocapError:
        return MocapError(self.message(cause, position))

    def error_here(self, cause: str) -> MocapError:
        """An error at the word last read."""
        return self.error(cause, self.word_start)

    def match(self, pattern: re.Pattern[bytes]) -> re.Match[bytes] | None:
        """Pass white space and comments, then take `pattern` if it comes next."""
        skipped = _SKIP.match(self.content, self.cursor)
        assert skipped
        found = pattern.match(self.content, skipped.end())
        if found:
            self.word_start, self.cursor = found.span()
        return found

    def word(self) -> str:
        """The next word or brace, or '' at the end of the file."""
        found = _WORD.match(self.content, self.cursor)
        if not found:
            return ""
        self.word_start, self.cursor = found.span(1)
        return found[1].decode("utf-8", "replace")

    def peek(self) -> str:
        found = _WORD.match(self.content, self.cursor)
        return found[1].decode("utf-8", "replace") if found else ""

    def rest_of_line(self) -> bytes:
        """What is left of this line, without moving on."""
        found = _LINE.match(self.content, self.cursor)
        assert found
        return found[0]

    def name(self, raw: bytes) -> str:
        try:
            return raw.decode().strip()
        except UnicodeDecodeError:
            quietly, self._warned_of_encoding = self._warned_of_encoding, True
            return text.decode(raw, self.path, quietly=quietly).strip()
