"""The words and numbers of a scene file, in both directions."""

import re
from collections.abc import Collection

from mocapstudio.problems import UsageError, counted, near_match, quoted
from mocapstudio.props.scene import LARGEST

VERSION = 1
LEFT_OUT = "-"  # in place of one number of a key

_WORD = re.compile(r'"((?:[^"]|"")*)"(?!\S)|[“”]([^“”]*)[“”](?!\S)|(\S+)')
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.ASCII | re.IGNORECASE)
_SPELLINGS = {"color": "colour", "disc": "disk", "b-spline": "bspline", "bézier": "bezier"}


def split(line: str) -> list[str]:
    """The words before any comment. Within quotes, a quote is written twice."""
    words: list[str] = []
    for found in _WORD.finditer(line):
        straight, curly, bare = found.groups()
        if bare is None:
            words.append(curly if straight is None else straight.replace('""', '"'))
        elif bare.startswith(("#", "//")) and [keyword(word) for word in words[:2]] != ["colour"]:
            break
        elif bare.startswith(('"', "“")):
            raise UsageError("a quote is not closed, or has no space after it")
        else:
            words.append(bare)
    return words


def as_word(text: str) -> str:
    return text if re.fullmatch(r"[\w.][-\w./:]*", text) else '"' + text.replace('"', '""') + '"'


def keyword(word: str) -> str:
    return _SPELLINGS.get(word.lower(), word.lower())


def one_of(word: str, known: Collection[str], what: str) -> str:
    if keyword(word) not in known:
        hint = near_match(word, known) or f" (expected {', '.join(known)})"
        raise UsageError(f"{quoted(word)} is not {what}{hint}")
    return keyword(word)


def number(word: str) -> float:
    if re.fullmatch(r"[-+−]?[1-9]\d{0,2},\d{3}", word):
        raise UsageError(f"{quoted(word)} could be thousands or a decimal; use a point, or no separator")
    plain = word.replace("−", "-").replace(",", ".").removesuffix("°")
    if len(plain) > 400 or not _NUMBER.fullmatch(plain):
        raise UsageError(f"{quoted(word)} is not a number")
    if abs(value := float(plain)) > LARGEST:
        raise UsageError(f"{quoted(word)} is too large; the limit is 1e15")
    return value


def arguments(name: str, words: list[str], *counts: int) -> list[str]:
    """The words of a list of numbers, which may have commas between them, checked for how many they are."""
    if len(words) == 1 and words[0].count(",") == 2:
        words = words[0].split(",")
    words = [word.removesuffix(",") for word in words if word != ","]
    if len(words) not in counts:
        wanted = " or ".join([*map(str, counts[:-1]), counted(counts[-1], "number")])
        raise UsageError(f"{name} takes {wanted}, not {len(words)}")
    return words


def as_number(value: float) -> str:
    """The shortest text that reads back as exactly `value`."""
    return repr(float(value) + 0.0).removesuffix(".0")
