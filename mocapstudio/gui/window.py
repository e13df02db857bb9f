"""The window's life: opening it, one frame's work, sleeping while idle, and closing it."""

import contextlib
import signal
import time
from collections.abc import Iterator
from pathlib import Path

import dearpygui.dearpygui as dpg
import numpy as np
from msgspec import structs
from PIL import Image

from mocapstudio.formats.movies import write_still
from mocapstudio.gui.commands import all_commands
from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.texture import Texture
from mocapstudio.gui.controls.widgets import Widgets
from mocapstudio.gui.desktop import CORNER, TITLE, desktop
from mocapstudio.gui.keyboard import Keyboard
from mocapstudio.gui.layout import Layout
from mocapstudio.gui.popups.dialogs import Dialogs
from mocapstudio.gui.state import WindowState
from mocapstudio.problems import MocapError, printable, warn
from mocapstudio.rendering.lettering import lettered
from mocapstudio.rendering.renderer import Renderer
from mocapstudio.studio.settings import fitting_scale
from mocapstudio.studio.studio import Studio

_LEAST_SIZE = (800, 520)
_FRAME_SECONDS = 1 / 60  # some displays ignore vsync
_WAITING_FRAME_SECONDS = 1 / 12  # while only a progress bar moves, leave the processor to the work
_AWAKE_SECONDS = 0.8  # after the last input: long enough for a tooltip to appear
_AWAKE_FRAMES = 3  # however slow they are: ImGui lets queued input out a frame at a time


@contextlib.contextmanager
def open_window(studio: Studio, size: tuple[int, int] | None = None) -> Iterator["Window"]:
    """Only one can be opened in a process."""
    # The render thread's context comes first; Dear PyGui then makes its own on this thread.
    desktop()  # before any window is made, the renderer's hidden one included
    with Renderer() as renderer:
        dpg.create_context()
        try:
            yield Window(studio, renderer, size or studio.settings.window_size)
        finally:
            studio.close()
            dpg.destroy_context()


class Window:
    def __init__(self, studio: Studio, renderer: Renderer, size: tuple[int, int]) -> None:
        dpg.configure_app(manual_callback_management=True)
        self.studio, self._guard = studio, studio.messages.guard
        self.app = WindowState(studio, renderer)
        self.commands = all_commands(self.app)
        self._keyboard, self._texture = Keyboard(self.commands), Texture()
        self._dialogs = Dialogs(self.app, self.commands, lambda: Widgets(self._look, self._guard))
        self._built: dict[float, tuple[Widgets, Layout]] = {}
        self._shown_title = ""
        self._last_input, self._quiet_frames = 0.0, 0
        size, least = desktop().fitted(size), desktop().fitted(_LEAST_SIZE)
        dpg.create_viewport(
            title=TITLE,
            width=size[0],
            height=size[1],
            x_pos=CORNER[0],
            y_pos=CORNER[1],
            min_width=least[0],
            min_height=least[1],
            clear_color=(*theme.PANEL, 255),
            disable_close=True,  # so that unsaved work can be asked about
        )
        dpg.set_exit_callback(lambda _: self.app.files.quit())
        self._build()
        dpg.setup_dearpygui()
        dpg.show_viewport()
        dpg.render_dearpygui_frame()  # text cannot be measured before the first frame

    def _build(self) -> None:
        """Kept for each scale: the toolkit leaks a deleted window, and can crash on a deleted font."""
        if (scale := self._scale) not in self._built:
            ui = Widgets(theme.Theme(scale), self._guard)
            self._built[scale] = ui, Layout(ui, self.app, self.commands, self._texture)
        self._ui, self.layout = self._built[scale]
        self._look = self._ui.look
        self._look.bind()
        self.layout.show(True)

    @property
    def _scale(self) -> float:
        wanted, room = self.studio.settings.ui_scale, desktop().room()
        return desktop().scale * (fitting_scale(wanted, *room) if room[0] > 0 else wanted)

    def _title(self) -> str:
        return f"{'* ' if self.studio.has_unsaved_work else ''}{printable(self.studio.name)} - mocapstudio"

    def step(self) -> None:
        """Take the input since the last frame, bring everything up to date, and draw."""
        self._update()
        dpg.render_dearpygui_frame()

    def _update(self) -> None:
        """Runs between any two frames: the input of a frame that it did not follow would be lost."""
        now, pointer = time.monotonic(), self.app.pointer
        self._take_input(now)
        with self._guard():
            if not pointer.down:
                self.studio.history.end_gesture()
            self.studio.tick(now)
        with self._guard():
            if self._look.scale != self._scale:
                self._rescale()
            self.app.keep_up()
            self.layout.arrange()
            if not desktop().is_minimised():  # on Windows, textures then leak if they are updated
                self.layout.viewport.draw(now)
        self._ui.refresh()
        if (title := self._title()) != self._shown_title:
            desktop().set_title(title)
            self._shown_title = title
        with self._guard():
            self._dialogs.refresh(self._keyboard)
            self._look.keep_fonts_up()
        with self._guard():
            self.layout.viewport.draw_ahead()
        dpg.empty_container_stack()  # in case a panel failed half built

    def _take_input(self, now: float) -> None:
        pointer, callbacks = self.app.pointer, dpg.get_callback_queue() or ()
        was_blocked = self._dialogs.is_open or self._ui.was_typing
        pointer.read()
        self._keyboard.read(now, pointer)
        self._keyboard.close_popup()
        if pointer.pressed or self._keyboard.pressed:
            self.studio.messages.status = ""  # news is about the last thing done
            self._look.show_tips(False)  # or one would cover what the click has brought up
        elif (pointer.dx or pointer.dy) and not pointer.down:
            self._look.show_tips(True)
        if self._ui.was_typing:
            self._ui.put_typed()
        # Dear PyGui's own dispatcher would let an exception end the program.
        for callback, _, value, _ in callbacks:
            if callback:
                with self._guard():
                    callback(value)
        self.app.mouse_hint = ""
        with self._guard():
            if not (was_blocked or self._ui.is_typing):
                self._keyboard.run()
            self.layout.interact()
        if callbacks or pointer.is_active or self._keyboard.is_active:
            self._last_input, self._quiet_frames = now, 0
        else:
            self._quiet_frames += 1

    def _rescale(self) -> None:
        self._dialogs.close()
        self.layout.show(False)
        self._build()

    def run(self) -> None:
        self._last_input = busy_at = time.monotonic()
        while dpg.is_dearpygui_running() and not self.studio.has_quit:
            began = time.monotonic()
            self._update()
            busy_at = began if self.studio.is_busy or not self.layout.viewport.is_sharp else busy_at
            is_in_use = self.studio.playback.playing or began - self._last_input < _AWAKE_SECONDS
            if is_in_use or began - busy_at < 0.3 or self._quiet_frames < _AWAKE_FRAMES:
                dpg.render_dearpygui_frame()
                period = _FRAME_SECONDS if is_in_use else _WAITING_FRAME_SECONDS
                time.sleep(max(began + period - time.monotonic(), 0))
            else:
                self._sleep_until_input()
        size = desktop().kept_size()
        if size[0] >= _LEAST_SIZE[0] and size[1] >= _LEAST_SIZE[1]:
            self.studio.remember(structs.replace(self.studio.settings, window_size=size))

    def _sleep_until_input(self) -> None:
        # Python could not handle Ctrl-C until the next mouse move. Any unsaved work is autosaved by now.
        handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
        dpg.configure_app(wait_for_input=True)
        dpg.render_dearpygui_frame()
        dpg.configure_app(wait_for_input=False)
        signal.signal(signal.SIGINT, handler)
        self._last_input, self._quiet_frames = time.monotonic(), 0

    def screenshot(self, path: Path) -> None:
        """Save the whole window once it has settled."""
        self.studio.settle()
        taken: list[Image.Image] = []

        def take(pixels: "dpg.mvBuffer") -> None:
            shape = dpg.get_viewport_client_height(), dpg.get_viewport_client_width(), 4
            values = np.frombuffer(pixels, dtype=np.float32).reshape(shape)[..., :3]
            taken.append(Image.fromarray(np.rint(255 * values).astype(np.uint8)))

        frames = 0
        while frames < 5 or not (self.layout.viewport.is_sharp or self.studio.playback.playing):
            self.step()
            self.studio.settle()  # a panel may have asked for more
            frames += 1
        if not desktop().has_screenshots and (shot := self.layout.viewport.shot):
            write_still(lettered(self.app.renderer.draw(shot), shot.overlay), path)
            warn(
                "on this system the toolkit cannot read the window back, so the picture is of the view alone"
            )
            return
        dpg.output_frame_buffer(callback=take)
        for _ in range(30):
            self.step()
            if taken:
                write_still(taken[0], path)
                return
        raise MocapError(
            "this system cannot take a picture of the window; `mocapstudio render` can draw the view"
        )
