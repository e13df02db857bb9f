"""The window on a software renderer: playback, keying, the next clip, idling and memory.

It needs Linux and Xvfb. Each measurement has its own process, since Dear PyGui allows a process one window.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tests.support.needs import CORPUS
from tests.support.windows import environment, virtual_display

if TYPE_CHECKING:
    from mocapstudio.gui.window import Window

PLOTS = "plot", "heat", "channels"
SIZE = (1400, 900)
ROUNDS = 7  # of playback and its peers in turn, since the speed of a shared machine drifts
CLIP = (CORPUS or Path()) / "cmu" / "13_12.bvh"  # 3,435 frames


def rate(draw: Callable[[], object], seconds: float = 3.0) -> float:
    for _ in range(40):
        draw()
    began, frames = time.perf_counter(), 0
    while time.perf_counter() - began < seconds:
        draw()
        frames += 1
    return frames / (time.perf_counter() - began)


@contextmanager
def studio_window() -> Iterator["Window"]:
    from mocapstudio.files.changes import keyed
    from mocapstudio.files.opening import open_document
    from mocapstudio.gui.window import open_window
    from mocapstudio.studio.studio import Studio

    with open_window(Studio(keyed(open_document(CLIP), 10)), SIZE) as window:
        window.step()
        yield window
        window.studio.has_quit = True
        assert not window.studio.messages.faults, window.studio.messages.faults


def playback() -> dict[str, Any]:
    with studio_window() as window:
        window.studio.playback.toggle(window.studio.document)
        viewport = window.layout.viewport
        return {"fps": rate(window.step), "view": viewport.size, "resolution": viewport.resolution}


def empty(width: int, height: int) -> float:
    import dearpygui.dearpygui as dpg

    dpg.create_context()
    pixels = np.ones(width * height * 4, dtype=np.float32)
    with dpg.texture_registry():
        texture = dpg.add_raw_texture(width, height, pixels, format=dpg.mvFormat_Float_rgba)
    with dpg.window() as root:
        dpg.add_image(texture)
    dpg.create_viewport(width=SIZE[0], height=SIZE[1])
    dpg.setup_dearpygui()
    dpg.show_viewport()
    dpg.set_primary_window(root, True)
    return rate(dpg.render_dearpygui_frame)


def keying(plot: int) -> list[float]:
    """Milliseconds to the end of the frame that shows its scores, figures, cause and one of `PLOTS`."""
    with studio_window() as window:
        studio, times, is_late = window.studio, [], [False]

        def note_late_work() -> None:  # once the panels have asked for theirs
            tasks = (task for task in studio.tasks.running if task.kind != "autosave")
            is_late[0] = any(task.thread and task.thread.is_alive() for task in tasks)

        window._ui.every_frame(note_late_work)
        window.app.lower_tab = PLOTS[plot]
        studio.playback.toggle(studio.document)
        rate(window.step, 0.1)  # once played, a window has one more texture to upload
        for frame in range(105, 3000, 100):
            studio.playback.pause_at(studio.document, frame)
            for _ in range(2):
                window.step()
                time.sleep(0.2)
            began = time.perf_counter()
            window.commands["key"].run()
            window.step()
            while is_late[0] or not (
                studio.prepared.suits(studio.document) and window.layout.viewport.is_sharp
            ):
                window.step()
            times.append(1000 * (time.perf_counter() - began))
        return times


def rescoring() -> list[float]:
    """Median CPU milliseconds to fit and score after one new key: near it, and over the whole clip."""
    from mocapstudio.files.changes import keyed
    from mocapstudio.files.opening import open_document
    from mocapstudio.rendering.preparing import prepare
    from mocapstudio.studio.edits import toggle_key

    prepared = prepare(keyed(open_document(CLIP), 10))

    def cost(frame: int, earlier: Any) -> float:
        began = time.process_time()
        prepare(toggle_key(prepared.document, frame), earlier)
        return 1000 * (time.process_time() - began)

    unscored = replace(prepared, errors={})
    return [statistics.median(cost(f, it) for f in range(105, 3000, 100)) for it in (prepared, unscored)]


def next_clip() -> dict[str, float]:
    """By clip, milliseconds from Page Down to the end of the frame that shows its figures and scores."""
    from mocapstudio.document.capture import Reading

    with studio_window() as window:
        studio, browser, times = window.studio, window.app.browser, {}
        browser.open(CLIP.parent, Reading())
        while True:
            studio.settle()
            for _ in range(3):
                window.step()
                time.sleep(0.2)
            if not browser.ahead(1):
                return times
            opening, shot, began = studio.openings, None, time.perf_counter()
            window.commands["next_clip"].run()
            while studio.openings == opening or window.layout.viewport.shot is shot:
                shot = window.layout.viewport.shot if studio.openings == opening else shot
                window.step()
            times[studio.name] = 1000 * (time.perf_counter() - began)


def memory() -> list[float]:
    """Resident megabytes after each of eight rounds of 100 resizes and 10 opens."""
    import dearpygui.dearpygui as dpg

    rng, sizes = np.random.default_rng(0), []
    with studio_window() as window:
        for _ in range(8):
            for step in range(100):
                width, height = SIZE if step == 0 else rng.integers((900, 600), SIZE).tolist()
                dpg.configure_viewport(0, width=width, height=height)
                window.step()
                window.step()
                if step % 10 == 0:
                    window.app.files.open(CLIP)
                    window.studio.settle()
            sizes.append(
                int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
            )
    return sizes


def idle_share(env: dict[str, str]) -> float:
    """The share of one core that the real program takes with a clip open and nobody at it."""

    def seconds_used() -> float:
        fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    with subprocess.Popen([sys.executable, "-m", "mocapstudio", CLIP], env=env) as process:
        try:
            time.sleep(10)
            before = seconds_used()
            time.sleep(5)
            return (seconds_used() - before) / 5
        finally:
            process.terminate()


def main() -> None:
    if not CLIP.is_file():
        sys.exit("MOCAPSTUDIO_CORPUS must name a folder that has cmu/13_12.bvh")
    with virtual_display() as display, tempfile.TemporaryDirectory() as folder:
        env = environment(display, Path(folder)) | {"LIBGL_ALWAYS_SOFTWARE": "1"}

        def measured(*arguments: object) -> Any:
            command = [sys.executable, "-m", "tools.benchmarks.window", *map(str, arguments)]
            return json.loads(subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE).stdout)

        rounds = []
        for _ in range(ROUNDS):
            played = measured("playback")
            rounds.append([played["fps"], *(measured("empty", *size) for size in (played["view"], SIZE))])
        ours, *peers = np.transpose(rounds)
        print(
            f"playback of four figures: {np.median(ours):.1f} fps, at {played['resolution']:.0%} resolution"
        )
        for name, size, peer in zip(("view", "window"), (played["view"], SIZE), peers, strict=True):
            ratio = "{:.2f}× ({:.2f} to {:.2f})".format(*np.percentile(ours / peer, [50, 0, 100]))
            texture = f"a texture of the {name}'s size, {size[0]}×{size[1]}"
            print(f"  {ratio} an empty window with {texture} ({np.median(peer):.1f} fps)")
        for plot, name in enumerate(PLOTS):
            keyings = measured("keying", plot)
            median, slowest = statistics.median(keyings), max(keyings)
            print(f"keying a frame, on the tab {name!r}: median {median:.0f} ms, slowest {slowest:.0f} ms")
        near, whole = measured("rescoring")
        print(f"  fitting and rescoring: {near:.0f} ms of CPU, {near / whole:.2f}× that for the whole clip")
        steps = measured("next_clip")
        median, slowest = statistics.median(steps.values()), max(steps, key=steps.get)
        print(f"next clip, of {len(steps)}: median {median:.0f} ms, slowest {steps[slowest]:.0f} ms")
        print(f"idle: {idle_share(env):.1%} of one core")
        sizes = ", ".join(f"{size:.0f}" for size in measured("memory"))
        print(f"memory after each 100 resizes and 10 opens: {sizes} MB")


if __name__ == "__main__":
    if sys.argv[1:]:
        job = {
            "playback": playback,
            "empty": empty,
            "keying": keying,
            "rescoring": rescoring,
            "next_clip": next_clip,
            "memory": memory,
        }[sys.argv[1]]
        print(json.dumps(job(*map(int, sys.argv[2:]))))
    else:
        main()
