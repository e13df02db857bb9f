"""Seeded random actions on the real panels: `python -m tests.support.monkey SEED ACTIONS FOLDER`.

The toolkit's mouse and keys are stood in for, and few frames are drawn, so that a long run is quick.
"""

import contextlib
import json
import random
import sys
import traceback
from collections import Counter
from pathlib import Path

import dearpygui.dearpygui as dpg
import numpy as np

from mocapstudio.document.document import dense, made_document
from mocapstudio.document.drawn import DrawnFigure
from mocapstudio.document.storage import save_document
from mocapstudio.files.opening import open_document, open_sample
from mocapstudio.files.samples import DATA
from mocapstudio.gui.window import open_window
from mocapstudio.problems import reporting_to
from mocapstudio.rendering.preparing import prepare
from mocapstudio.studio import edits
from mocapstudio.studio.prompts import FileRequest
from mocapstudio.studio.studio import Studio
from tests.support.window_process import show_pixels

# These begin another document, and with it another history; or they take long.
LEFT_OUT = (
    "new_",
    "open",
    "recent",
    "sample",
    "example",
    "from_clip",
    "previous_clip",
    "next_clip",
    "clip.",
    "evaluate",
    "quit",
    "download",
    "load_animation",
    "load_figure",
    "movie",
    "picture",
    "report",
)
NUMBERS = [
    "0",
    "1",
    "2",
    "3",
    "7",
    "12",
    "30",
    "90",
    "-1",
    "-45",
    "0,5",
    "0.01",
    "",
    "x",
    "nan",
    "1e-30",
    "a b",
]
WILD = ["1e9", "-1e14", "400"]  # kept from what sets the amount of work
SURFACES = (
    *("view", "view", "view", "timeline", "curves", "curves"),
    *("plot", "heat_map", "channels", "dope_sheet", "splitter"),
)


class Monkey:
    def __init__(self, window, rng, folder):
        self.window, self.studio, self.rng, self.folder = window, window.studio, rng, folder
        self.mouse, self.buttons, self.keys, self.hovered, self.edited = [0, 0], set(), set(), None, None
        self.draw_frame, self.done = dpg.render_dearpygui_frame, Counter()
        dpg.render_dearpygui_frame = lambda: None
        show_pixels(False)
        dpg.get_mouse_pos = lambda local: self.mouse
        dpg.is_mouse_button_down = lambda button: button in self.buttons
        dpg.is_key_down = lambda key: key in self.keys
        dpg.is_item_hovered = lambda item: item == self.hovered
        dpg.is_item_deactivated_after_edit = lambda item: item == self.edited
        # How often the view is redrawn depends on the clock, so it must not draw on the actions' generator.
        paint, chance = window.app.renderer._painter.paint, random.Random(0)
        window.app.renderer._painter.paint = lambda shot, *_: (
            paint(shot, 0.05, True) if chance.random() < 0.1 else np.zeros((1, 1, 4), np.uint8)
        )

    def controls(self):
        found, pending = {}, list(dpg.get_windows())
        while pending:
            item = pending.pop()
            settings = dpg.get_item_configuration(item)
            if settings["show"] and settings.get("enabled", True):
                if isinstance(name := settings["user_data"], str) and not any(
                    word in name for word in LEFT_OUT
                ):
                    found[name] = item
                if name not in SURFACES and name not in ("status", "menu.Help"):
                    pending += dpg.get_item_children(item, 1)
        return dict(sorted(found.items()))

    def act(self):
        if self.studio.prompt or self.window.app.page:
            return self.answer()
        app = self.window.app
        if self.rng.random() < 0.08:  # back to the tabs that have most to do with this document
            app.side_tab, app.lower_tab = self.rng.choice(self.tabs), "curves"
            self.window.step()
        controls = self.controls()
        if app.workshop is app.modelling and self.rng.random() < 0.15:
            self.use_control("step", controls[self.rng.choice(["step.chain", "step.chain", "step.root"])])
            for _ in range(3):
                self.use_mouse("view", controls["view"])
            return f"drawing, then {self.use_control('step', controls['step.select'])}"
        if app.workshop is app.posing and self.rng.random() < 0.15:  # chance alone seldom drags a link
            self.use_mouse("view", controls["view"], drags=True)
            return "posing"
        if self.rng.random() < 0.3 and (name := self.rng.choice(SURFACES)) in controls:
            self.use_mouse(name, controls[name])
            return f"mouse on {name}"
        menus = self.rng.random() < 0.15
        names = [name for name in controls if name.startswith("menu.") == menus and name not in SURFACES]
        if not menus and self.rng.random() < 0.6:
            names = [name for name in names if name not in self.everywhere] or names
        # A long list counts as one control.
        family = self.rng.choice(
            sorted({name.rpartition(".")[0] or name for name in names} if not menus else names)
        )
        name = self.rng.choice([name for name in names if family in (name, name.rpartition(".")[0])])
        return f"{name} {self.use_control(name, controls[name])!r}"

    def use_control(self, name, item):
        kind, settings, rng = (
            dpg.get_item_type(item).rpartition("::")[2],
            dpg.get_item_configuration(item),
            self.rng,
        )
        value = None
        if kind == "mvInputText":
            value = rng.choice(NUMBERS + WILD * (name not in ("length", "scene.frames", "rate", "scene.fps")))
        elif kind == "mvSliderDouble":
            value = rng.uniform(settings["min_value"], settings["max_value"])
        elif kind == "mvCombo":
            value = rng.choice(settings["items"] or [None])
        elif kind == "mvCheckbox":
            value = not dpg.get_value(item)
        elif kind == "mvColorEdit":
            value = [rng.random() for _ in range(4)]
        if settings["callback"]:
            with self.studio.messages.guard():
                settings["callback"](value)
        elif value is not None:
            dpg.set_value(item, value)
            self.edited = item
        self.window.step()
        self.edited = None
        return value

    def use_mouse(self, name, item, drags=False):
        rng, (left, top) = self.rng, dpg.get_item_rect_min(item)
        size = dpg.get_item_configuration(item)
        x, y = rng.uniform(0, min(size["width"], 700)), rng.uniform(0, min(size["height"], 400))
        shot, editor = self.window.layout.viewport.shot, self.window.layout.curve_editor
        if name == "view" and shot and rng.random() < 0.7:  # near a joint
            x, y, _ = np.nan_to_num(shot.view.project(rng.choice(shot.panes[0].nodes), shot.panes[0].area))
            x += rng.choice([0, 0, 0, 50])
        elif name == "curves" and editor.graph.plot and rng.random() < 0.7:
            x, y = rng.choice(editor.place(*editor.graph.points())) + np.array([rng.choice([0, 0, 24]), 0])
        elif name == "timeline" and (keys := self.window.app.keyset.frames) and rng.random() < 0.5:
            x, y = self.window.app.axis.x(float(rng.choice(keys))), 30
        self.mouse, self.hovered = [left + x, top + y], item
        self.keys = set(rng.sample([dpg.mvKey_ModCtrl, dpg.mvKey_ModShift], rng.choice([0, 0, 0, 1, 2])))
        self.buttons = {rng.choice([dpg.mvMouseButton_Left] * 4 + [dpg.mvMouseButton_Right])}
        self.window.step()
        for _ in range(2 if drags else rng.choice([0, 0, 2])):
            self.mouse = [part + rng.uniform(-50, 50) for part in self.mouse]
            self.window.step()
        self.buttons = set()
        self.window.step()
        self.hovered, self.keys = None, set()

    def answer(self):
        prompt, self.window.app.page = self.studio.prompt, None
        action = None
        if isinstance(prompt, FileRequest):
            suffix = self.rng.choice([suffix for suffix in prompt.formats if suffix != ".png"])
            action = lambda: prompt.then(self.folder / f"file{suffix}")  # noqa: E731
        elif prompt:
            action = self.rng.choice(list(prompt.answers.values()))
        self.window.step()
        with self.studio.messages.guard():
            self.studio.answer(action)
        self.window.step()
        return f"answer {prompt and prompt.title}"

    def check_saving(self):
        document, path = self.studio.document_as_seen, self.folder / "check.mocap.json"
        save_document(document, path)
        with reporting_to(lambda *_: None):
            opened = open_document(path)
        assert (opened.keys, opened.camera, opened.emitters) == (
            document.keys,
            document.camera,
            document.emitters,
        )
        if not document.is_empty:
            before, after = (dense(d.dressed(d.original)).positions() for d in (document, opened))
            np.testing.assert_allclose(after, before, atol=1e-6 * max(np.abs(before).max(), 1))

    def run(self, first, actions):
        studio = self.studio
        studio.answer(None)
        studio.begin(prepare(first), None)
        self.window.step()
        self.window.step()
        self.tabs = (
            ["model", "animate", "animate"]
            if first.drawn
            else ["props"]
            if first.scene.props
            else ["reduce", "markers"]
        )
        self.tabs += ["particles"] * len(first.emitters)
        self.everywhere = set(self.controls())
        for self.window.app.side_tab in ("view", "reduce"):
            self.window.step()
            self.everywhere &= set(self.controls())
        self.everywhere = {name for name in self.everywhere if not name.startswith("curve.")}
        for number in range(actions):
            did = self.act()
            studio.tasks.wait(0.05, "bake")
            studio.tasks.cancel("bake")  # at 0.01 fps it can have hours to simulate
            studio.settle()
            self.done[studio.history.undo_name.partition(" ")[0]] += 1
            if number % 10 == 0:
                self.draw_frame()
            if number % 100 == 99:
                self.check_saving()
            for fault in studio.messages.faults:
                sys.exit(f"after action {number}, {did}:\n{''.join(traceback.format_exception(fault))}")
        while studio.history.undo_name:
            studio.undo()
        assert studio.document is first


def main(seed, actions, folder):
    examples = [
        open_document(DATA / "examples" / name)
        for name in ("arm.mocap.json", "solar.scene", "sparks.mocap.json")
    ]
    documents = [
        edits.set_range(open_sample("spin"), 0, 60),
        made_document(DrawnFigure(), unit="cm"),
        *examples,
    ]
    with open_window(Studio(documents[0], home=folder), (1000, 700)) as window:
        with contextlib.chdir(folder):
            monkey = Monkey(window, random.Random(seed), folder)
            for document in documents:
                monkey.run(document, actions // len(documents))
        window.studio.has_quit = True
    print(json.dumps(monkey.done))


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3]).resolve())
