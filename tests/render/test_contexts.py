import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np
import pytest

from mocapstudio import MocapError, sample_path
from mocapstudio.files.opening import open_document
from mocapstudio.rendering import context
from mocapstudio.rendering.preparing import prepare
from mocapstudio.rendering.renderer import Renderer
from mocapstudio.rendering.staging import stage


def test_the_reason_for_having_no_opengl_is_given(monkeypatch):
    def refuse(_):
        raise OSError("libEGL.so.1: cannot open shared object file")

    monkeypatch.setattr(context.sys, "platform", "linux")
    monkeypatch.setattr(context, "_open_egl", refuse)
    with pytest.raises(MocapError, match=r"not available \(OSError: libEGL.so.1: cannot open"):
        Renderer()


def test_renderers_come_and_go_beside_one_that_stays(renderer):
    """As movies do beside the window's view."""
    document = open_document(sample_path("walk"))
    shot = stage(document, prepare(document).cast, document.camera, 5, (96, 64))
    first = renderer.draw(shot)
    assert np.ptp(first[..., :3]) > 100
    for _ in range(2):
        with Renderer() as other:
            assert np.array_equal(other.draw(shot), first)
    assert np.array_equal(renderer.draw(shot), first)


def test_on_windows_no_context_needs_the_hidden_window_of_another_thread(monkeypatch):
    """With a stand-in for PyOpenGL, which keeps one for the process. Windows ends it with its thread."""
    owners = []

    def use_window(*_):
        owners[:] = owners or [threading.current_thread()]
        assert owners == [threading.current_thread()]
        return SimpleNamespace(release=use_window)

    offscreen = SimpleNamespace(OffscreenContext=use_window, release_bootstrap=owners.clear)
    monkeypatch.setitem(sys.modules, "OpenGL.WGL", SimpleNamespace(offscreen=offscreen))
    with ThreadPoolExecutor(1) as view, ThreadPoolExecutor(1) as movie:
        stacks = {view: ExitStack(), movie: ExitStack()}
        for thread, stack in stacks.items():
            thread.submit(context._open_wgl, stack).result()
        for thread, stack in stacks.items():
            thread.submit(stack.close).result()
    assert not owners
