"""What the studio tells the user, and the guard that turns any error into such a message."""

import logging
import re
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from mocapstudio.problems import MocapError, printable, reporting_to, reworded

_MOST_ALERTS = 4

# The library's messages name command-line flags; these are the same settings in the window.
_IN_THE_WINDOW = {
    "fps": "“Frame rate” in the Open dialog",
    "repair": "“Repair” in the Open dialog",
    "encoding": "“Encoding” in the Open dialog",
    "positions": "“Add positions to offsets” in the Open dialog",
    "skeleton": "“Skeleton” in the Open dialog",
    "layout": "“Arrays hold” in the Open dialog",
    "animation": "“Choose an animation” in the File menu",
    "unit": "“Unit” on the Compare tab",
    "start": "the range's start",
    "end": "the range's end",
    "joints": "the Trace tab",
    "feet": "“Feet” in the Export dialog",
    "order": "“order” in the Export dialog",
    "filter": "“Filter”",
    "every": "the key spacing",
    "keys": "the timeline",
    "methods": "the Compare tab",
    "to-up": "“Up axis” on the View tab",
    "from-up": "“Up axis” on the View tab",
    "plugin": "“Plugins” in the Evaluate dialog, or when the studio is started",
    "source": "“Locate…”",
}
# Advice in brackets that no control can follow.
_NO_CONTROL = re.compile(rf" \((--(?!{'|'.join(_IN_THE_WINDOW)})|convert --|`mocapstudio )[^()]*\)")


def _control(flag: str, value: str) -> str:
    if flag == "start" and value:
        return f"a range from frame {value}"
    return _IN_THE_WINDOW.get(flag, f"“{flag.replace('-', ' ').capitalize()}”")


def for_the_window(text: str) -> str:
    return reworded(_NO_CONTROL.sub("", printable(text)), _control)


class Cancelled(Exception):
    """Raised inside background work to end it quietly."""


class Message(NamedTuple):
    level: str  # "note", "warning" or "error"
    text: str


class Messages:
    """Notes pass through the status line; warnings and errors stay as alerts until they are dismissed.

    Any thread may add one.
    """

    def __init__(self) -> None:
        self.log: deque[Message] = deque(maxlen=500)
        self.alerts: tuple[Message, ...] = ()
        self.status = ""
        self.faults: deque[Exception] = deque(maxlen=20)  # errors that are the program's own

    def tell(self, level: str, text: str) -> None:
        message = Message(level, for_the_window(text))
        if not self.log or self.log[-1] != message:
            self.log.append(message)
        if level == "note":
            self.status = message.text
        elif message not in self.alerts:
            self.alerts = (*self.alerts, message)

    @property
    def shown_alerts(self) -> tuple[Message, ...]:
        alerts = self.alerts
        if len(alerts) <= _MOST_ALERTS:
            return alerts
        hidden = len(alerts) - _MOST_ALERTS + 1
        return Message("warning", f"{hidden} earlier messages are under Help > Messages"), *alerts[hidden:]

    def dismiss(self) -> None:
        self.alerts = ()

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Warnings, notices and errors in the block become messages, and the program goes on."""
        try:
            with reporting_to(self.tell):
                yield
        except Cancelled:
            pass
        except MocapError as error:
            with reporting_to(self.tell):  # or it would be worded for Python
                self.tell("error", str(error))
        except MemoryError:
            self.tell("error", "there is not enough memory for that; try a shorter range")
        except Exception as error:
            self.faults.append(error)
            logging.getLogger("mocapstudio").debug("an action failed", exc_info=True)
            self.tell(
                "error", f"that failed unexpectedly ({type(error).__name__}: {error}); your work is unchanged"
            )
