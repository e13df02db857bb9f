"""Errors, warnings, notices and progress: everything the project has to tell a user besides results."""

import difflib
import logging
import re
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

Level = Literal["note", "warning", "error"]  # an error that is told is one that the job went on after
Listener = Callable[[Level, str], None]
Tick = Callable[[float], None]  # given the part that is done, from 0 to 1; it cancels the work by raising

_ADVICE = re.compile(
    r"(?<!\w)'[^']*'|(?<![^ (])--([a-z][a-z-]*)\b(?![./\\])(?: (\d+(?:cm)?|add|poses|Y)\b(?!\.\d))?"
)


class MocapError(Exception):
    """A bad file or a job that failed. The message is one sentence that names the cause."""

    def __str__(self) -> str:
        return super().__str__() if _listener.get() else for_python(super().__str__())


class UsageError(MocapError, ValueError):
    """An argument that cannot be right, such as an unknown method or a frame past the end."""


class MocapWarning(UserWarning):
    """The job went on, but its input was not what it should be."""


# A context variable, because `warnings.catch_warnings` is shared by all threads.
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def reporting_to(listener: Listener) -> Iterator[None]:
    """Send this thread's warnings and notices to `listener` instead of `warnings` and `logging`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def tell(level: Level, message: str) -> None:
    """Messages advise command-line flags, and each other door words those in its own way."""
    if listener := _listener.get():
        listener(level, message)
    elif level == "note":
        logging.getLogger("mocapstudio").info(for_python(message))
    else:
        warnings.warn(for_python(message), MocapWarning, stacklevel=_depth_of_caller())


def warn(message: str) -> None:
    tell("warning", message)


def notice(message: str) -> None:
    """Tell of a choice made on the user's behalf."""
    tell("note", message)


def silent(*told: object) -> None:
    """A listener or a tick for those who need not hear."""


def within(tick: Tick, begin: float, end: float) -> Tick:
    """Progress for a step that takes the whole from `begin` to `end`."""
    return lambda done: tick(float(begin + (end - begin) * done))


def reworded(message: str, wording: Callable[[str, str], str]) -> str:
    """`message` with each flag that it advises put as `wording(name, value)`. Users' quoted text is left."""
    return _ADVICE.sub(lambda found: wording(found[1], found[2] or "") if found[1] else found[0], message)


def for_python(message: str) -> str:
    def argument(flag: str, value: str) -> str:
        name = {"plugin": "plugins", "prediction": "predictions", "for": "player"}.get(
            flag, flag.replace("-", "_")
        )
        value = "True" if flag in ("repair", "force", "clean", "lock-feet", "loop") else value
        return f"{name}={value if value in ('', 'True') or value.isdigit() else repr(value)}"

    return reworded(message, argument)


def _depth_of_caller() -> int:
    """The stack level, seen from `warn`, of the first frame outside this package."""
    frame, depth = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "mocapstudio":
        frame, depth = frame.f_back, depth + 1
    return depth


def near_match(typed: str, known: Iterable[str]) -> str:
    """' (did you mean X?)' for the known name nearest to `typed`, or '' when none is near."""
    by_folded = {name.casefold(): name for name in known}
    folded = typed.casefold()
    close = difflib.get_close_matches(folded, by_folded, n=1, cutoff=0.7)
    close = close or sorted((name for name in by_folded if len(folded) > 2 and folded in name), key=len)
    return f" (did you mean {quoted(by_folded[close[0]])}?)" if close else ""


def quoted(text: str, limit: int = 60) -> str:
    """A user's text, fit to stand inside a one-line message."""
    return f"'{printable(text if len(text) <= limit else text[:limit] + '…')}'"


def printable(text: str) -> str:
    """`text` without the control characters that would drive a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in text)


def one_of(words: Iterable[str], last_link: str = "or") -> str:
    """'a, b or c'."""
    *others, last = words
    return f"{', '.join(others)} {last_link} {last}" if others else last


def counted(count: int, noun: str) -> str:
    """'1 frame', '1,200 frames'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def capitalised(text: str) -> str:
    """With a capital, unless its first word could be a name, such as a file's."""
    first = text.partition(" ")[0]
    return first[0].upper() + text[1:] if first.isascii() and first.isalpha() else text


def reason_of(error: Exception) -> str:
    """The system's own words, without a number or a file's name."""
    return str(getattr(error, "strerror", None) or error).lower()
