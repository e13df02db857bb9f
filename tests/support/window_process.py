"""Runs the real program, but draws frames only on request, so that a test can wait for them exactly.

Each request is `[frames, expression]`; the reply is the expression's value after that many frames.
"""

import ctypes
import json
import traceback
from pathlib import Path

import dearpygui.dearpygui as dpg
import numpy as np

from mocapstudio.cli.app import main
from mocapstudio.gui.window import Window

GL_RASTERIZER_DISCARD = 0x8C89


def show_pixels(is_shown):
    """Filling in the panels' pixels is most of a frame's cost without a GPU, and few frames are looked at."""
    gl = ctypes.CDLL("libGL.so.1")
    (gl.glDisable if is_shown else gl.glEnable)(GL_RASTERIZER_DISCARD)


def is_visible(name):
    """The visible control with this name, or None."""
    for item in reversed(dpg.get_all_items()):
        if dpg.get_item_user_data(item) == name and dpg.get_item_state(item).get("visible", True):
            return item
    return None


def find(name):
    if not (item := is_visible(name)):
        raise LookupError(f"no control named {name} is visible")
    return item


def rectangle(name):
    item = find(name)
    state = dpg.get_item_state(item)
    if "rect_min" in state:
        return [*state["rect_min"], *state["rect_size"]]
    # Menus know only their place within the menu that holds them.
    x, y = state["pos"]
    parent = dpg.get_item_parent(item)
    if dpg.get_item_type(parent).endswith("mvMenu"):
        left, _, _, _ = rectangle(dpg.get_item_user_data(parent))
        x, y = x + left - 3, y + 26
    return [x, y, 30, 20]


def serve(window, connection):
    studio = window.studio
    names = {"window": window, "studio": studio, "app": window.app, "dpg": dpg, "Path": Path, "np": np}
    names |= {"find": find, "rectangle": rectangle, "is_visible": is_visible, "show_pixels": show_pixels}
    show_pixels(False)
    while not studio.has_quit:
        frames, expression = connection.recv()
        for _ in range(frames):
            window.step()
        # A picture that soon follows another shows a few frames late, and how soon depends on the machine.
        if frames > 1:
            window.layout.viewport._frames_late = 0
            window.layout.viewport._present()
        try:
            if studio.messages.faults:
                raise studio.messages.faults.pop()
            reply = {"value": eval(expression, names | {"document": studio.document})}
        except Exception:
            reply = {"error": traceback.format_exc()}
        connection.send(json.dumps(reply, default=lambda value: getattr(value, "tolist", value.__repr__)()))


def run(connection, arguments):
    Window.run = lambda window: serve(window, connection)
    main(["studio", *arguments])
