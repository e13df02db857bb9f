import pytest

from mocapstudio import MocapError
from mocapstudio.rendering import context
from mocapstudio.rendering.renderer import Renderer


def test_the_reason_for_having_no_opengl_is_given(monkeypatch):
    def refuse(_):
        raise OSError("libEGL.so.1: cannot open shared object file")

    monkeypatch.setattr(context.sys, "platform", "linux")
    monkeypatch.setattr(context, "_open_egl", refuse)
    with pytest.raises(MocapError, match=r"not available \(OSError: libEGL.so.1: cannot open"):
        Renderer()
