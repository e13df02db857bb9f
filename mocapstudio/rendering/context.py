"""A windowless OpenGL 3.3 core context, current on the calling thread."""

import ctypes
import os
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from mocapstudio.problems import MocapError, printable

_REMEDY = (
    "on Debian or Ubuntu, `sudo apt install libegl1 libgl1 libgl1-mesa-dri` provides it"
    if sys.platform == "linux"
    else "updating the graphics driver usually provides it"
)
_SURFACELESS_MESA, _PLATFORM_DEVICE = 0x31DD, 0x313F
_hidden_window = threading.Lock()


def open_context() -> ExitStack:
    """Closing the result, on the same thread, frees the context."""
    stack = ExitStack()
    try:
        if sys.platform == "win32":
            _open_wgl(stack)
        elif sys.platform == "darwin":
            from OpenGL.CGL import headless_context

            stack.enter_context(headless_context(profile="core3"))
        else:
            _open_egl(stack)
        import OpenGL.GL  # noqa: F401  (fails here, and not later, if the library is missing)
    except Exception as error:  # PyOpenGL reports a missing library in several ways
        stack.close()
        raise unavailable(error) from error
    return stack


def unavailable(error: Exception) -> MocapError:
    reason = " ".join(f"{type(error).__name__}: {error}".split())[:300]
    return MocapError(f"OpenGL 3.3 is not available ({printable(reason)}); {_REMEDY}")


def _open_wgl(stack: ExitStack) -> None:
    from OpenGL.WGL import offscreen

    def with_own_window(call: Callable[[], Any]) -> Any:
        # PyOpenGL would keep one hidden window for the process, but Windows ends it with its thread.
        with _hidden_window:
            try:
                return call()
            finally:
                offscreen.release_bootstrap()

    stack.callback(with_own_window, with_own_window(offscreen.OffscreenContext).release)


def _open_egl(stack: ExitStack) -> None:
    # An inherited value, such as osmesa, would break the import.
    os.environ["PYOPENGL_PLATFORM"] = "egl"
    from OpenGL import EGL, error
    from OpenGL.EGL.devices import devices
    from OpenGL.EGL.EXT.platform_base import eglGetPlatformDisplayEXT

    hardware_first = sorted(devices(), key=lambda device: device.software)
    candidates = [(_PLATFORM_DEVICE, device.handle) for device in hardware_first]
    reason = ""
    for platform, native in [*candidates, (_SURFACELESS_MESA, None)]:
        try:
            display = eglGetPlatformDisplayEXT(platform, native, None)
            context = _make_current(EGL, display)
        except error.Error as failure:
            reason = f"the last gave {getattr(failure, 'err', failure)}"
            continue
        stack.callback(EGL.eglDestroyContext, display, context)
        stack.callback(
            EGL.eglMakeCurrent, display, EGL.EGL_NO_SURFACE, EGL.EGL_NO_SURFACE, EGL.EGL_NO_CONTEXT
        )
        return
    raise OSError(f"no EGL device gives a context; {reason}")


def _make_current(egl: Any, display: Any) -> Any:
    def attributes(*values: int) -> Any:
        return (egl.EGLint * (len(values) + 1))(*values, egl.EGL_NONE)

    egl.eglInitialize(display, None, None)
    egl.eglBindAPI(egl.EGL_OPENGL_API)
    config, found = egl.EGLConfig(), egl.EGLint()
    wanted = attributes(
        egl.EGL_SURFACE_TYPE, egl.EGL_PBUFFER_BIT, egl.EGL_RENDERABLE_TYPE, egl.EGL_OPENGL_BIT
    )
    egl.eglChooseConfig(display, wanted, ctypes.pointer(config), 1, ctypes.pointer(found))
    core = attributes(
        *(egl.EGL_CONTEXT_MAJOR_VERSION, 3, egl.EGL_CONTEXT_MINOR_VERSION, 3),
        *(egl.EGL_CONTEXT_OPENGL_PROFILE_MASK, egl.EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT),
    )
    context = egl.eglCreateContext(display, config, egl.EGL_NO_CONTEXT, core)
    egl.eglMakeCurrent(display, egl.EGL_NO_SURFACE, egl.EGL_NO_SURFACE, context)
    return context
