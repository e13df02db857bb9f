"""What the studio remembers between runs."""

import contextlib
from pathlib import Path
from typing import Annotated

import msgspec

from mocapstudio.document.json_files import read_json, write_json
from mocapstudio.problems import MocapError

UI_SCALES = (0.7, 0.8, 0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 2.0, 2.5)
_FORMAT, _VERSION = "mocapstudio settings", 1
_MOST_RECENT = 10
_ROOM_NEEDED = (1140, 600)  # pixels, at a scale of 1

Side = Annotated[int, msgspec.Meta(ge=100, le=16_384)]


def fitting_scale(wanted: float, width: float, height: float) -> float:
    """The largest scale, up to the one wanted, at which every control fits in a window of this size."""
    most = min(wanted, width / _ROOM_NEEDED[0], height / _ROOM_NEEDED[1])
    return max((scale for scale in UI_SCALES if scale <= most), default=UI_SCALES[0])


class Settings(msgspec.Struct, frozen=True):
    format: str = _FORMAT
    version: int = _VERSION
    ui_scale: Annotated[float, msgspec.Meta(ge=UI_SCALES[0], le=UI_SCALES[-1])] = 1.0
    window_size: tuple[Side, Side] = (1280, 720)
    recent: tuple[str, ...] = ()  # the latest first

    def with_recent(self, path: Path) -> "Settings":
        recent = tuple(dict.fromkeys([str(path.resolve()), *self.recent]))
        return msgspec.structs.replace(self, recent=recent[:_MOST_RECENT])


def read_settings(path: Path) -> Settings:
    """The defaults, if the file is missing or unreadable: nothing in it is worth stopping for."""
    try:
        return read_json(path, Settings, _FORMAT, _VERSION)
    except MocapError:
        return Settings()


def write_settings(settings: Settings, path: Path) -> None:
    with contextlib.suppress(MocapError, OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_json(settings, path)
