"""Whether a window can be opened. Dear PyGui aborts the process if it cannot, so this is asked first."""

import ctypes
import importlib.util
import os
import sys


def missing_display() -> str | None:
    """Why there is nowhere to show a window, or None if there is."""
    if sys.platform != "linux":
        return None
    if not (name := os.environ.get("DISPLAY")):
        return "there is no display (DISPLAY is not set)"
    try:
        x11 = ctypes.CDLL("libX11.so.6")
    except OSError:
        return "there is no X11 library (on Debian or Ubuntu, `sudo apt install libx11-6 libgl1`)"
    x11.XOpenDisplay.restype = ctypes.c_void_p
    if not (display := ctypes.c_void_p(x11.XOpenDisplay(None))):
        return f"there is no display at DISPLAY={name}"
    try:
        unused = [ctypes.byref(ctypes.c_int()) for _ in range(3)]
        has_glx = x11.XQueryExtension(display, b"GLX", *unused)
    finally:
        x11.XCloseDisplay(display)
    return None if has_glx else f"the display {name} has no OpenGL (GLX)"


def missing_toolkit() -> str | None:
    if importlib.util.find_spec("dearpygui") is None:
        return "Dear PyGui is not installed (`pip install dearpygui`; it has no build for Intel Macs)"
    try:
        import dearpygui.dearpygui  # noqa: F401
    except ImportError as error:
        remedy = "; on Debian or Ubuntu, `sudo apt install libgl1 libegl1 libgl1-mesa-dri` mends that"
        return f"Dear PyGui cannot start ({error}){remedy if sys.platform == 'linux' else ''}"
    return None
