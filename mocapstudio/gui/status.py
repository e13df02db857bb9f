"""The status line, and the warnings that lie over the view."""

import dearpygui.dearpygui as dpg

from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.painting import Pen
from mocapstudio.gui.controls.pointer import Surface
from mocapstudio.gui.controls.widgets import Widgets
from mocapstudio.gui.popups.dialogs import LEVEL_COLOURS
from mocapstudio.gui.state import WindowState
from mocapstudio.problems import capitalised, counted
from mocapstudio.rendering.shot import Rectangle
from mocapstudio.studio.messages import Message

HEIGHT = 26
_DEFAULT_HINT = "Space: play or pause · K: key this frame · Ctrl+O: open a clip · F1: all shortcuts"
_DIALOG_HINT = "Enter: the lit button · Esc: close the dialog"
_CANCEL_WIDTH = 72


class StatusLine:
    """On the left, what the mouse does now. On the right, work in progress, or else the latest news."""

    def __init__(self, ui: Widgets, app: WindowState) -> None:
        self._ui, self._app, self._width = ui, app, 1
        with dpg.drawlist(1, ui.px(HEIGHT), user_data="status") as self._canvas:
            self._layer = dpg.add_draw_layer()
        self._surface = Surface(self._canvas)
        ui.watch(self._content, lambda content: self._paint(*content))

    def resize(self, width: int) -> None:
        self._width = width
        dpg.configure_item(self._canvas, width=width)

    def interact(self) -> None:
        self._surface.follow(self._app.pointer)
        task = self._app.studio.tasks.find()
        if task and self._surface.hovered and self._surface.x > self._width - self._ui.px(_CANCEL_WIDTH):
            self._app.mouse_hint = "Click: cancel this work"
            if self._surface.clicked:
                task.cancelled = True
                self._app.studio.messages.tell("note", f"Cancelled: {task.title}")

    def _content(self) -> tuple[int, str, str, float | None]:
        studio, clip = self._app.studio, self._app.document.original
        hint = _DIALOG_HINT if studio.prompt or self._app.page else self._app.mouse_hint or _DEFAULT_HINT
        if task := studio.tasks.find():
            return self._width, hint, f"{task.title}…", round(task.progress or 0.0, 2)
        rate = f" at {1 / clip.frame_time:.4g} fps" if clip.frame_time else ""
        news = studio.messages.status or f"{counted(clip.frame_count, 'frame')}{rate}"
        return self._width, hint, news, None

    def _paint(self, width: int, hint: str, news: str, progress: float | None) -> None:
        pen, px = Pen(self._layer, self._ui.look), self._ui.px
        right, y = width - px(12), px(6)
        if progress is not None:
            pen.text("Cancel", right, y, theme.ACCENT_LIGHT, "right")
            right, length = width - px(_CANCEL_WIDTH), px(140)
            for share, colour in ((1.0, theme.CONTROL), (max(progress, 0.04), theme.ACCENT_HOVERED)):
                pen.box(right - length, px(10), right - length * (1 - share), px(16), colour, px(3))
            right -= length + px(12)
        news_width = min(pen.width_of(news) + 1, max(right - pen.width_of(hint) - px(40), 0.4 * width))
        pen.text(capitalised(news), right, y, theme.TEXT, "right", most_width=news_width + px(4))
        pen.text(hint, px(12), y, most_width=right - news_width - px(36))


class Alerts:
    """Warnings and errors stay until they are dismissed: they say what to do next."""

    def __init__(self, ui: Widgets, app: WindowState) -> None:
        self._messages, self._px = app.studio.messages, ui.px
        self.view = Rectangle(0, 0, 1, 1)
        plain = ("no_title_bar", "no_move", "no_saved_settings", "autosize", "no_focus_on_appearing")
        with dpg.window(show=False, min_size=(10, 10), **dict.fromkeys(plain, True)) as self.window:
            dpg.bind_item_theme(self.window, ui.look.dialog)
            ui.rebuilt(lambda: (self._messages.shown_alerts, self.view.width), self._fill)
        ui.watch(self._place, lambda place: dpg.set_item_pos(self.window, list(place)))

    def _fill(self, ui: Widgets, shown: tuple[tuple[Message, ...], float]) -> None:
        alerts, room = shown
        dpg.configure_item(self.window, show=bool(alerts))
        for level, text in alerts:
            with dpg.group(horizontal=True):
                ui.text("⚠" if level == "warning" else "✖", LEVEL_COLOURS[level])
                ui.text(capitalised(text), wrap=round(min(ui.px(560), room - ui.px(90))))
        ui.button("Dismiss", self._messages.dismiss, "Or press Esc. Help > Messages keeps them.", "dismiss")

    def _place(self) -> tuple[float, float]:
        height = dpg.get_item_rect_size(self.window)[1]
        return self.view.x + self._px(12), max(self.view.y + self.view.height - height - self._px(12), 0)
