"""Colours, fonts and spacing. Lengths are given for a UI scale of 1."""

from collections.abc import Mapping, Sequence

import dearpygui.dearpygui as dpg

from mocapstudio.formats.fonts import font_for, lacking
from mocapstudio.problems import printable

Colour = tuple[int, ...]
Item = int | str

BACKGROUND, PANEL, WELL = (13, 14, 18), (26, 29, 36), (19, 21, 27)
CONTROL, HOVERED, PRESSED = (43, 47, 58), (56, 62, 77), (68, 75, 94)
LINE, GRID = (54, 59, 73), (38, 42, 53)
TEXT, DIM, FAINT = (228, 231, 238), (156, 163, 179), (104, 111, 128)
ACCENT = (84, 94, 204)
ACCENT_HOVERED = (102, 113, 226)
ACCENT_LIGHT = (156, 166, 255)
ACCENT_DARK = (52, 58, 116)
PLAYHEAD, WARNING, ERROR = (255, 112, 112), (245, 196, 92), (255, 128, 128)
BAKED = (255, 150, 60)
CLEAR = (0, 0, 0, 0)

FONT, SMALL_FONT, ROW = 16, 14, 26  # a row is one control's height

_COLOURS = {
    "TableHeaderBg": PANEL,
    "ChildBg": CLEAR,  # the window is cleared to PANEL, which costs a software renderer far less than a fill
    **dict.fromkeys(("WindowBg", "MenuBarBg"), BACKGROUND),
    **dict.fromkeys(("FrameBg", "Button", "TitleBg", "TitleBgActive"), CONTROL),
    **dict.fromkeys(("FrameBgHovered", "ButtonHovered", "HeaderHovered", "ScrollbarGrab"), HOVERED),
    **dict.fromkeys(("FrameBgActive", "ButtonActive", "HeaderActive", "ScrollbarGrabHovered"), PRESSED),
    **dict.fromkeys(("Border", "Separator", "TableBorderStrong"), LINE),
    **dict.fromkeys(("PlotHistogram", "TextSelectedBg"), ACCENT),
    **dict.fromkeys(("ScrollbarBg", "TableRowBg", "BorderShadow"), CLEAR),
    "Text": TEXT,
    "TextDisabled": FAINT,
    "PopupBg": (32, 35, 44),
    "Header": ACCENT_DARK,
    "CheckMark": ACCENT_LIGHT,
    "SliderGrab": (*ACCENT, 170),  # see-through, since a slider's text lies over it
    "SliderGrabActive": (*ACCENT_HOVERED, 200),
    "TableBorderLight": GRID,
    "TableRowBgAlt": (255, 255, 255, 7),
    "ModalWindowDimBg": (0, 0, 0, 140),
}
_SIZES: dict[str, Sequence[float]] = {
    "WindowPadding": (12, 10),
    "FramePadding": (9, 5),
    "ItemSpacing": (6, 6),
    "ItemInnerSpacing": (7, 4),
    "CellPadding": (6, 3),
    "IndentSpacing": (20,),
    "ScrollbarSize": (11,),
    "GrabMinSize": (9,),
    **dict.fromkeys(("FrameRounding", "GrabRounding", "PopupRounding", "ScrollbarRounding"), (4,)),
    **dict.fromkeys(("ChildRounding", "ChildBorderSize", "WindowBorderSize", "WindowRounding"), (0,)),
}


def tint(shares: tuple[float, float, float], alpha: int = 255) -> Colour:
    return (*(round(255 * part) for part in shares), alpha)


_borrowed: set[str] = set()  # letters that have been shown, and that the usual font lacks


def legible(text: str) -> str:
    """A user's text, fit to show. The fonts gain any letters of it that they lack."""
    if not text.isascii():
        _borrowed.update(lacking(text))
    return printable(text)


class Theme:
    def __init__(self, scale: float) -> None:
        self.scale = scale
        self._registry = dpg.add_font_registry()
        self._load_fonts()
        self._base = self._make(_COLOURS, _SIZES)
        self.symbol = self._make({}, {"FramePadding": (0, 5)})
        lit = {"Button": ACCENT, "ButtonHovered": ACCENT_HOVERED, "ButtonActive": ACCENT}
        self.chosen = self._make(lit)
        tile = {"FramePadding": (10, 7), "ButtonTextAlign": (0, 0)}
        self.tile, self.chosen_tile = self._make({}, tile), self._make(lit, tile)
        tool = {"FramePadding": (0, 2)}
        self.tool, self.chosen_tool = self._make({"Button": GRID, "Text": DIM}, tool), self._make(lit, tool)
        self.tab = self._make({"Button": CLEAR, "Text": DIM}, {"FramePadding": (7, 5)})
        self.chosen_tab = self._make(
            {"Button": ACCENT_DARK, "ButtonHovered": ACCENT_DARK}, {"FramePadding": (7, 5)}
        )
        self.flush = self._make({}, {"WindowPadding": (0, 0)})
        self.dark = self._make({"ChildBg": BACKGROUND}, {"WindowPadding": (0, 0)})
        self.bar = self._make({}, {"WindowPadding": (10, 4)})
        self.padded = self._make({}, {"WindowPadding": _SIZES["WindowPadding"]})
        with dpg.theme() as self.tip, dpg.theme_component(dpg.mvAll):
            dpg.add_theme_style(dpg.mvStyleVar_WindowPadding, *map(self.px, _SIZES["WindowPadding"]))
            self._tip_opacity = dpg.add_theme_style(dpg.mvStyleVar_Alpha, 1.0)
        self.well = self._make({"ChildBg": WELL}, {"WindowPadding": (8, 6), "ChildRounding": (4,)})
        self.compact = self._make({}, {"FramePadding": (6, 1), "ItemSpacing": (6, 5)})
        self.dense = self._make({}, {"FramePadding": (6, 1), "ItemSpacing": (6, 2)})
        rows = {
            "ItemSpacing": (6, 0),
            "CellPadding": (4, 0),
            "FramePadding": (0, 3),
            "SelectableTextAlign": (0, 0.5),
        }
        self.listing = self._make({"ChildBg": WELL}, rows | {"WindowPadding": (8, 2), "ChildRounding": (4,)})
        floating = {"WindowRounding": (6,), "WindowBorderSize": (1,), "WindowPadding": (16, 12)}
        self.dialog = self._make({"WindowBg": (32, 35, 44, 245), "PopupBg": PANEL}, floating)

    def _load_fonts(self) -> None:
        self._letters = "".join(_borrowed)
        self.font, self.small, self.bold = (
            dpg.add_font(str(font_for(self._letters, bold)), self.px(size), parent=self._registry)
            for size, bold in ((FONT, False), (SMALL_FONT, False), (FONT - 1, True))
        )

    def keep_fonts_up(self) -> None:
        """Changes to fonts that have every letter shown. The old stay: deleting one can crash the toolkit."""
        if len(self._letters) == len(_borrowed):
            return
        old = self.font, self.small, self.bold
        self._load_fonts()
        new = dict(zip(old, (self.font, self.small, self.bold), strict=True))
        for item in dpg.get_all_items():
            if (font := dpg.get_item_font(item)) in new:
                dpg.bind_item_font(item, new[font])
        dpg.bind_font(self.font)

    def swatch(self, colour: Colour) -> Item:
        """For a box to tick that is also a legend."""
        return self._make({"Border": colour, "CheckMark": colour}, {"FrameBorderSize": (1,)})

    def show_tips(self, shown: bool) -> None:
        dpg.set_value(self._tip_opacity, [float(shown), -1])

    def px(self, length: float) -> int:
        return round(length * self.scale)

    def width_of(self, text: str) -> float:
        # Before the first frame the font cannot measure anything.
        return (dpg.get_text_size(text, font=self.font) or (0.55 * len(text) * self.px(FONT),))[0]

    def _make(
        self, colours: Mapping[str, Colour], sizes: Mapping[str, Sequence[float]] | None = None
    ) -> Item:
        disabled: dict[str, Colour] = {"Text": FAINT, "CheckMark": FAINT} | {
            f"{part}{state}": GRID for part in ("Button", "FrameBg") for state in ("", "Hovered", "Active")
        }
        if colours.get("Button") == CLEAR:
            disabled |= dict.fromkeys(("Button", "ButtonHovered", "ButtonActive"), CLEAR)
        with dpg.theme() as theme:
            for kind, enabled in ((dpg.mvAll, True), (dpg.mvButton, False), (dpg.mvCheckbox, False)):
                with dpg.theme_component(kind, enabled_state=enabled):
                    for name, colour in (colours if enabled else disabled).items():
                        dpg.add_theme_color(getattr(dpg, f"mvThemeCol_{name}"), colour)
                    for name, size in (sizes or {}).items():
                        scaled = size if name.endswith("Align") else map(self.px, size)
                        dpg.add_theme_style(getattr(dpg, f"mvStyleVar_{name}"), *scaled)
        return theme

    def bind(self) -> None:
        dpg.bind_font(self.font)
        dpg.bind_theme(self._base)
