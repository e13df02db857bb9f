"""Driving the real window with xdotool, on a virtual display."""

import contextlib
import ctypes
import json
import multiprocessing
import os
import shutil
import subprocess
import time

import numpy as np
from PIL import Image

from tests.support.needs import require

BUTTONS = {"left": 1, "right": 3}


@contextlib.contextmanager
def virtual_display():
    """Gives the name of a new display."""
    require(shutil.which("Xvfb") and shutil.which("xdotool"), "xvfb xdotool libgl1 libegl1 libgl1-mesa-dri")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1920x1200x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()


def environment(display, folder):
    """Settings and autosaves go under `folder`."""
    home = str(folder / ".home")
    return os.environ | {"DISPLAY": display, "XDG_CONFIG_HOME": home, "XDG_STATE_HOME": home}


def _run_window(connection, folder, variables, arguments):
    from tests.support.window_process import run

    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    run(connection, arguments)


class Driver:
    """`mocapstudio studio ARGS`, run in `folder`. Controls go by the names that the panels give them."""

    def __init__(self, display, folder, *arguments):
        self.folder, self.display, self._environment = folder, display, environment(display, folder)
        self.xdotool("mousemove", 1900, 1190)
        forks = multiprocessing.get_context("forkserver")  # so that the program is imported only once
        forks.set_forkserver_preload([__name__, "tests.support.window_process", "mocapstudio.gui.launch"])
        self._connection, theirs = forks.Pipe()
        self.process = forks.Process(
            target=_run_window, args=(theirs, folder, self._environment, list(map(str, arguments)))
        )
        with theirs:
            self.process.start()
        try:
            self.origin = self.ask("dpg.get_viewport_pos()", frames=4)
        except BaseException:
            self.kill()
            raise

    def kill(self):
        self.process.kill()
        self.process.join()

    def exit_status(self):
        self.process.join(60)
        return self.process.exitcode

    def ask(self, expression, frames=0):
        """The value of a Python expression in the window's process, after drawing `frames` frames."""
        try:
            self._connection.send((frames, expression))
            reply = json.loads(self._connection.recv())
        except (EOFError, ConnectionError):
            raise AssertionError(f"the window ended with status {self.exit_status()}") from None
        assert "error" not in reply, reply["error"]
        return reply["value"]

    def draw(self, frames=3):
        self.ask("None", frames)

    def until(self, expression, seconds=120):
        deadline = time.monotonic() + seconds
        while not self.ask(f"bool({expression})", frames=1):
            assert time.monotonic() < deadline, f"never true: {expression}; {self.alerts()}"
        self.draw()

    def settle(self):
        self.ask("studio.settle()")
        self.draw()

    def alerts(self):
        return self.ask("[message.text for message in studio.messages.alerts]")

    def xdotool(self, *arguments):
        command = ["xdotool", *map(str, arguments)]
        return subprocess.run(
            command, env=self._environment, check=True, capture_output=True, text=True
        ).stdout

    def place(self, name, across=0.5, down=0.5):
        x, y, width, height = self.ask(f"rectangle({name!r})")
        return x + across * width, y + down * height

    def move(self, where):
        """To a control's middle, or to a point in the window."""
        x, y = self.place(where) if isinstance(where, str) else where
        self.xdotool("mousemove", round(x + self.origin[0]), round(y + self.origin[1]))
        self.draw(2)

    @contextlib.contextmanager
    def holding(self, *keys):
        for key in keys:
            self.xdotool("keydown", key)
        try:
            self.draw(len(keys) and 2)
            yield
        finally:
            for key in keys:
                self.xdotool("keyup", key)
        self.draw(len(keys) and 2)

    def click(self, where, *keys, button="left"):
        self.move(where)
        with self.holding(*keys):
            self.xdotool("click", "--delay", 0, BUTTONS[button])
            self.draw(4)

    def drag(self, where, by, *keys, button="left", steps=2):
        x, y = self.place(where) if isinstance(where, str) else where
        self.move((x, y))
        with self.holding(*keys):
            self.xdotool("mousedown", BUTTONS[button])
            self.draw(2)
            for step in range(1, steps + 1):
                self.move((x + by[0] * step / steps, y + by[1] * step / steps))
            self.xdotool("mouseup", BUTTONS[button])
            self.draw(3)

    def wheel(self, where, notches):
        self.move(where)
        self.xdotool("click", "--delay", 1, "--repeat", abs(notches), 4 if notches > 0 else 5)
        self.draw(3)

    def press(self, *keys):
        for key in keys:
            self.xdotool("key", "--delay", 1, key)
            self.draw(4)

    def type(self, name, text, enter=True):
        """Replace a field's text."""
        if not self.ask(f"dpg.is_item_active(find({name!r}))"):
            self.click(name)
        self.xdotool("type", "--delay", 1, "--", text)
        self.until(f"dpg.get_value(find({name!r})) == {text!r}", seconds=30)
        if enter:
            self.press("Return")

    def choose(self, name, row):
        """Open a list that drops down, and click its `row`, counted from 0."""
        x, y = self.place(name, 0.3, 1.0)
        self.click(name)
        self.click((x, y + 16 + 22 * row))

    def scroll_to(self, name):
        """Turn the wheel over the side panel until a control is well in view."""
        width, height = self.ask("[dpg.get_viewport_client_width(), dpg.get_viewport_client_height()]")
        bottom = height - (222 if self.ask("app.side_tab") == "compare" else 30)  # above the ranking
        self.wheel((width - 18, 200), 30)
        for _ in range(30):
            if self.ask(f"is_visible({name!r})") and self.place(name, down=1)[1] < bottom:
                return
            self.wheel((width - 18, 200), -2)

    def menu(self, title, name):
        self.click(f"menu.{title}")
        self.click(f"menu.{name}")

    def pick_file(self, name):
        """Type into the file dialog that has just been asked for, and wait for the work that follows."""
        self.draw(5)
        self.type("dialog.name", str(name))
        self.settle()

    def joint(self, name, pane=0):
        """Where a joint is drawn, once any work that would move the panes has ended."""
        self.settle()
        shot = "window.layout.viewport.shot"
        node = f"{shot}.panes[{pane}].nodes[document.clip.skeleton.index({name!r})]"
        x, y, _ = self.ask(f"{shot}.view.project({node}, {shot}.panes[{pane}].area)")
        left, top = self.place("view", 0, 0)
        return left + x, top + y

    def point(self, world):
        """Where a point of the world is drawn."""
        shot = "window.layout.viewport.shot"
        x, y, _ = self.ask(f"{shot}.view.project(np.array({list(world)}), {shot}.panes[0].area)")
        left, top = self.place("view", 0, 0)
        return left + x, top + y

    def frame_place(self, frame, strip="timeline"):
        return self.ask(f"app.axis.x(float({frame}))"), self.place(strip, down=0.7)[1]

    def screenshot(self, path=None):
        """The window's pixels, (height, width, 3)."""
        path = path or self.folder / ".screenshot.png"
        self.ask(f"show_pixels(True), window.screenshot(Path({str(path)!r})), show_pixels(False)")
        with Image.open(path) as picture:
            return np.asarray(picture).astype(int)

    def pixels(self, name="view"):
        x, y, width, height = self.ask(f"rectangle({name!r})")
        return self.screenshot()[y : y + height, x : x + width]

    def _window_id(self):
        return int(self.xdotool("search", "--name", "mocapstudio").split()[-1])

    def resize(self, width, height):
        self.xdotool("windowsize", self._window_id(), width, height)
        self.until(f"dpg.get_viewport_client_width() == {width}")

    def ask_to_close(self):
        """What a window manager sends when its close button is pressed."""
        x11 = ctypes.CDLL("libX11.so.6")
        x11.XOpenDisplay.restype, x11.XInternAtom.restype = ctypes.c_void_p, ctypes.c_ulong
        display, window = ctypes.c_void_p(x11.XOpenDisplay(self.display.encode())), self._window_id()
        protocols, delete = (
            x11.XInternAtom(display, name, 0) for name in (b"WM_PROTOCOLS", b"WM_DELETE_WINDOW")
        )
        client_message = (ctypes.c_long * 24)(33, 0, 0, 0, window, protocols, 32, delete)
        x11.XSendEvent(display, ctypes.c_ulong(window), 0, ctypes.c_long(0), client_message)
        x11.XCloseDisplay(display)
        self.draw(5)
