"""What a menu item, a button and a shortcut share."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Command:
    label: str
    run: Callable[[], object]
    shortcuts: tuple[str, ...] = ()
    enabled: Callable[[], object] = lambda: True
    repeats: bool = False  # while its key is held
    name: str = ""  # set by `all_commands`

    @property
    def tip(self) -> str:
        return f"{self.label.rstrip('…')} ({self.shortcuts[0]})" if self.shortcuts else self.label.rstrip("…")
