"""The panels, and where they go in the window."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import dearpygui.dearpygui as dpg

from mocapstudio.gui import side_tabs, status
from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.command import Command
from mocapstudio.gui.controls.pointer import Surface
from mocapstudio.gui.controls.texture import Texture
from mocapstudio.gui.controls.widgets import Widgets
from mocapstudio.gui.menus import build_menus
from mocapstudio.gui.state import WindowState
from mocapstudio.gui.tabs.clips import build_stepper
from mocapstudio.gui.tabs.view import build_toolbar
from mocapstudio.gui.timeline_panel import blame_bar, strip, timeline
from mocapstudio.gui.timeline_panel.channel_plot import ChannelPlot
from mocapstudio.gui.timeline_panel.curve_controls import build_curve_controls
from mocapstudio.gui.timeline_panel.curve_editor import CurveEditor
from mocapstudio.gui.timeline_panel.dope_sheet import DopeSheet
from mocapstudio.gui.timeline_panel.error_plot import ErrorPlot
from mocapstudio.gui.timeline_panel.heat_map import HeatMap
from mocapstudio.gui.timeline_panel.plot_tabs import build_plot_tabs
from mocapstudio.gui.timeline_panel.score_tables import build_joints, build_scores
from mocapstudio.gui.viewport import Viewport
from mocapstudio.rendering.shot import Rectangle

_SIDE_WIDTH, _BAR, _SPLITTER = side_tabs.WIDTH, theme.ROW + 8, 5
_BARE = (
    *("no_background", "no_title_bar", "no_move", "no_resize", "no_collapse", "no_saved_settings"),
    *("no_scrollbar", "no_scroll_with_mouse", "no_bring_to_front_on_focus", "no_focus_on_appearing"),
)
_LEAST_VIEW, _LEAST_LOWER = 140, 40


class Layout:
    def __init__(self, ui: Widgets, app: WindowState, commands: dict[str, Command], texture: Texture) -> None:
        self._ui, self._app = ui, app
        self._panels: dict[str, theme.Item] = {}
        self._arranged: object = None
        # Not the toolkit's primary window, whose background is always filled.
        with dpg.window(pos=[0, 0], **dict.fromkeys(_BARE, True)) as self._window:
            dpg.bind_item_theme(self._window, ui.look.flush)
            with self._panel("menus", ui.look.flush, menubar=True), dpg.menu_bar():
                build_menus(ui, app, commands)
                build_stepper(ui, app, commands)
            with self._panel("toolbar", ui.look.bar):
                build_toolbar(ui, app, commands)
            with self._panel("view", ui.look.flush):
                self.viewport = Viewport(ui, app, texture)
            with self._panel("splitter", ui.look.flush):
                self._splitter = Surface(dpg.add_drawlist(10_000, ui.px(_SPLITTER), user_data="splitter"))
            with self._panel("transport", ui.look.bar):
                timeline.build_transport(ui, app, commands)
            with self._panel("timeline", ui.look.flush):
                self._timeline = timeline.Timeline(ui, app)
            self._build_lower(commands)
            self._build_side(commands)
            with self._panel("divider", ui.look.dark):
                pass
            with self._panel("status", ui.look.dark):
                self._status = status.StatusLine(ui, app)
        self._alerts = status.Alerts(ui, app)
        self._strips: list[strip.Strip] = [self._timeline, *self._plots, self._dope_sheet, self.curve_editor]

    @contextmanager
    def _panel(
        self, name: str, look: theme.Item, scrolls: bool = False, menubar: bool = False
    ) -> Iterator[theme.Item]:
        fixed = {"no_scrollbar": not scrolls, "no_scroll_with_mouse": not scrolls}
        with self._ui.pane(look, menubar=menubar, **fixed) as self._panels[name]:
            yield self._panels[name]

    @contextmanager
    def _page(self, group: str, name: str, look: theme.Item, scrolls: bool = True) -> Iterator[None]:
        app = self._app
        with self._panel(f"{group}.{name}", look, scrolls) as panel:
            self._ui.watch(
                lambda: (app.side_tab if group == "side" else app.shown_lower_tab) == name,
                lambda on: dpg.configure_item(panel, show=on),
            )
            yield

    def _build_side(self, commands: dict[str, Command]) -> None:
        ui, app = self._ui, self._app

        def is_open(tab: str) -> bool:
            return app.side_tab == tab

        with self._panel("side_tabs", ui.look.dark):
            side_tabs.build_tabs(ui, app)
        for name, tab in side_tabs.TABS.items():
            with self._page(
                "side", name, ui.look.flush if tab.is_split else ui.look.padded, not tab.is_split
            ):
                tab.build(ui.resting_unless(partial(is_open, name)), app, commands)

    def _build_lower(self, commands: dict[str, Command]) -> None:
        ui, app, studio = self._ui, self._app, self._app.studio
        with self._panel("lower_tabs", ui.look.bar):
            build_plot_tabs(ui, app, commands)
        with self._panel("blame", ui.look.flush):
            self._blame = blame_bar.BlameBar(ui, app)
        self._plots: list[strip.Strip] = []
        for name, plot in {"plot": ErrorPlot, "heat": HeatMap, "channels": ChannelPlot}.items():
            with self._page("explained", name, ui.look.flush, scrolls=False):
                self._plots.append(plot(ui, app))
        with self._page("lower", "scores", ui.look.bar):
            ui.rebuilt(
                lambda: studio.prepared if app.lower_tab == "scores" else None,
                partial(build_scores, app, True),
            )
        with self._page("lower", "joints", ui.look.bar, scrolls=False):
            ui.rebuilt(
                lambda: (studio.prepared, app.plots_worst) if app.lower_tab == "joints" else None,
                partial(build_joints, app),
            )
        with self._page("lower", "keys", ui.look.flush):
            self._dope_sheet = DopeSheet(ui, app)
        with self._page("lower", "curves", ui.look.flush, scrolls=False):
            with dpg.group(indent=ui.px(10)):
                build_curve_controls(ui, app, lambda: self.curve_editor.fit())
            self.curve_editor = CurveEditor(ui, app)

    def interact(self) -> None:
        self.viewport.interact()
        for part in self._strips:
            part.interact()
        self._blame.interact()
        self._status.interact()
        app, splitter = self._app, self._splitter
        splitter.follow(app.pointer)
        if splitter.hovered or splitter.held:
            app.mouse_hint = "Drag: share the height between the view and the plots"
        if splitter.held and not splitter.began:
            app.lower_share = min(
                max(app.lower_share - app.pointer.dy / dpg.get_viewport_client_height(), 0.03), 0.6
            )

    def arrange(self) -> None:
        """Place every panel, if the window's size or the splitter has changed."""
        width, height = dpg.get_viewport_client_width(), dpg.get_viewport_client_height()
        app, px = self._app, self._ui.px
        has_lower, has_curves = app.shown_lower_tab is not None, app.lower_tab == "curves"
        if self._arranged == (
            wanted := (width, height, app.lower_share, has_lower, has_curves, app.explains)
        ):
            return
        self._arranged, controls = wanted, px(theme.ROW + 6) * has_curves
        top, bottom, bar = px(theme.ROW), height - px(status.HEIGHT), px(_BAR)
        left_width = max(width - px(_SIDE_WIDTH) - 2, px(strip.GUTTER + 80))
        fixed = 3 * bar + px(_SPLITTER) + px(timeline.HEIGHT)
        lower = max(
            min(round(height * app.lower_share) + controls, bottom - top - fixed - px(_LEAST_VIEW)),
            px(_LEAST_LOWER),
        )
        view = max(bottom - top - fixed - (lower if has_lower else -bar), 16)
        column = {"toolbar": bar, "view": view, "splitter": px(_SPLITTER), "transport": bar}
        column |= {"timeline": px(timeline.HEIGHT), "lower_tabs": bar, "lower": lower}
        areas, y = {"status": Rectangle(0, bottom, width, px(status.HEIGHT))}, top
        for name, size in column.items():
            areas[name], y = Rectangle(0, y, left_width, size), y + size
        below, blame = areas["lower"], min(px(blame_bar.HEIGHT), lower // 2)
        areas["blame"] = below._replace(height=blame)
        areas["explained"] = below._replace(y=below.y + blame, height=lower - blame)
        areas["menus"] = Rectangle(0, 0, left_width, top)
        areas["side_tabs"] = Rectangle(left_width + 2, 0, px(_SIDE_WIDTH), tabs := px(side_tabs.HEIGHT))
        areas["side"] = Rectangle(left_width + 2, tabs, px(_SIDE_WIDTH), max(bottom - tabs, 1))
        areas["divider"] = Rectangle(left_width, 0, 2, max(bottom, 1))
        dpg.configure_item(self._window, width=width, height=height)
        for name, panel in self._panels.items():
            area = areas[name.partition(".")[0]]
            dpg.configure_item(panel, pos=[area.x, area.y], width=area.width, height=area.height)

        self._app.axis.left, self._app.axis.right = px(strip.GUTTER), left_width - px(strip.RIGHT_MARGIN)
        self._alerts.view = areas["view"]
        self.viewport.resize(left_width, view)
        self._timeline.resize(left_width, px(timeline.HEIGHT))
        self._blame.resize(left_width)
        for plot in self._plots:
            plot.resize(left_width, lower - blame)
        self._dope_sheet.resize(left_width, lower)
        self.curve_editor.resize(left_width, lower - controls - px(8))
        dpg.configure_item(self._panels["lower_tabs"], show=has_lower)
        dpg.configure_item(self._panels["blame"], show=app.explains)
        self._status.resize(width)

    def show(self, shown: bool) -> None:
        self._arranged = None
        self.viewport.forget()
        dpg.configure_item(self._window, show=shown)
        dpg.configure_item(self._alerts.window, show=shown and bool(self._app.studio.messages.alerts))
