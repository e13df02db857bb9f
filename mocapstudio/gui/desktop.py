"""What the toolkit leaves to us on Windows and macOS: scaling, the title, and knowing the window's state."""

import ctypes
import locale
import sys
from contextlib import suppress
from ctypes import wintypes
from functools import cache

import dearpygui.dearpygui as dpg

TITLE = "mocapstudio"  # at first; Windows keeps it as the name of the window's class
CORNER = (60, 40)
_USUAL_DPI, _WORK_AREA, _SET_TEXT = 96, 0x30, 0x0C


class Desktop:
    """As on Linux. Made before the toolkit starts."""

    scale = 1.0  # of the toolkit's lengths to ours
    density = 1.0  # of the screen's pixels to the toolkit's lengths
    has_screenshots = True

    def fitted(self, size: tuple[int, int]) -> tuple[int, int]:
        """The size to open at, for a size that `kept_size` gave."""
        return size

    def kept_size(self) -> tuple[int, int]:
        """With the frame, where the toolkit counts it when it opens a window."""
        return round(dpg.get_viewport_width() / self.scale), round(dpg.get_viewport_height() / self.scale)

    def room(self) -> tuple[float, float]:
        """Inside the frame, in our lengths."""
        return dpg.get_viewport_client_width() / self.scale, dpg.get_viewport_client_height() / self.scale

    def is_minimised(self) -> bool:
        return dpg.get_viewport_client_width() <= 0

    def set_title(self, title: str) -> None:
        dpg.set_viewport_title(title)


class MacOS(Desktop):
    has_screenshots = False  # the toolkit hands over a buffer that it never filled

    def __init__(self) -> None:
        """The toolkit counts in points, of which a Retina screen has half as many as pixels."""
        with suppress(OSError, AttributeError):
            quartz = ctypes.CDLL("/System/Library/Frameworks/CoreGraphics.framework/CoreGraphics")
            quartz.CGDisplayCopyDisplayMode.restype = ctypes.c_void_p
            if mode := ctypes.c_void_p(quartz.CGDisplayCopyDisplayMode(quartz.CGMainDisplayID())):
                pixels, points = quartz.CGDisplayModeGetPixelWidth(mode), quartz.CGDisplayModeGetWidth(mode)
                self.density = min(max(pixels / max(points, 1), 1.0), 2.0)
                quartz.CGDisplayModeRelease(mode)


class Windows(Desktop):
    def __init__(self) -> None:
        self._user = ctypes.CDLL("user32")
        self._user.SetProcessDPIAware()  # or Windows would stretch a blurred picture of the window
        self.scale = self._user.GetDpiForSystem() / _USUAL_DPI
        self._handle = wintypes.HWND()
        # The toolkit opens a font by its path in UTF-8, which the C library reads in this locale's encoding.
        with suppress(locale.Error):
            locale.setlocale(locale.LC_CTYPE, ".UTF-8")

    def fitted(self, size: tuple[int, int]) -> tuple[int, int]:
        room = wintypes.RECT()
        self._user.SystemParametersInfoW(_WORK_AREA, 0, ctypes.byref(room), 0)
        width, height = (round(side * self.scale) for side in size)
        return min(width, room.right - CORNER[0]), min(height, room.bottom - CORNER[1])

    def _window(self) -> wintypes.HWND:
        """Of the windows of our class, the one that this thread made: another studio may be open."""
        user, thread = self._user, ctypes.CDLL("kernel32").GetCurrentThreadId()
        user.FindWindowExW.restype = wintypes.HWND
        while not self._handle or user.GetWindowThreadProcessId(self._handle, None) != thread:
            if not (found := user.FindWindowExW(None, self._handle, TITLE, None)):
                return wintypes.HWND()
            self._handle = wintypes.HWND(found)
        return self._handle

    def is_minimised(self) -> bool:
        """The toolkit keeps the last size meanwhile."""
        return bool(self._user.IsIconic(self._window()))

    def set_title(self, title: str) -> None:
        """The toolkit's own call, and any message to its window, would go through the ANSI code page."""
        self._user.DefWindowProcW(self._window(), _SET_TEXT, None, ctypes.c_wchar_p(title))


@cache
def desktop() -> Desktop:
    return {"win32": Windows, "darwin": MacOS}.get(sys.platform, Desktop)()
