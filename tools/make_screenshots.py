"""Takes the manual's pictures from the real window, under Xvfb. Run it with `-m tools.make_screenshots`."""

import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

from mocapstudio.files.samples import DATA, sample_path
from tests.support.windows import Driver, virtual_display

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"


def save(window: Driver, name: str, keep_mouse: bool = False) -> None:
    if not keep_mouse:
        window.move((800, 12))
    window.screenshot(path := IMAGES / f"{name}.png")
    with Image.open(path) as picture:
        picture.load()
    picture.save(path, optimize=True)


def comparing(window: Driver) -> None:
    window.resize(1400, 800)
    window.type("frame", "90")
    window.click("ghost")
    window.wheel("view", 1)
    save(window, "studio")
    for name in (
        "layout.overlaid",
        "colour",
        "lower.joints",
        "tab.markers",
        "end_site.LeftToe_End",
        "trail.whole",
    ):
        window.click(name)
    window.click("end_site.RightToe_End", "ctrl")
    save(window, "overlaid")


def explaining(window: Driver) -> None:
    window.type("range.start", "120")
    window.type("range.end", "220")
    window.settle()
    window.click("ranking.euler-linear")
    window.settle()
    window.click("explain.cause")
    window.settle()
    save(window, "explaining")


def reducing(window: Driver) -> None:
    window.click("tab.reduce")
    window.click("reduce")
    window.settle()
    save(window, "reducing")


def cleaning(window: Driver) -> None:
    for name in ("tab.clean", "clean.clean", "clean.lock_feet", "clean.floor"):
        window.click(name)
    window.settle()
    save(window, "cleaning")


def drawing(window: Driver) -> None:
    window.press("ctrl+n")
    window.click("step.root")
    for point in ((0, 85, 0), (0, 140, 0)):
        window.click(window.point(point))
    for chain in (
        [(0, 85, 0), (15, 45, 0), (15, 0, 0)],
        [(0, 140, 0), (30, 130, 0), (60, 135, 0), (75, 135, 0)],
    ):
        window.click("step.chain")
        for point in chain:
            window.click(window.point(point))
        if len(chain) > 3:
            window.move(window.point((90, 150, 0)))
            save(window, "draw-chain", keep_mouse=True)
        window.press("Return")
        window.scroll_to("link.mirror")
        window.click("link.mirror")
        window.scroll_to("step.chain")
    window.click(window.point((45, 132.5, 0)))
    window.scroll_to("link.kind")
    window.choose("link.kind", 1)
    window.click("link.limited")
    window.type("limit.low", "-10")
    window.type("limit.high", "140")
    save(window, "draw-limits")
    window.click("plane.3d")
    window.click("tab.animate")
    window.settle()
    window.press("k")
    window.wheel("view", -2)
    window.type("frame", "24")
    window.click(window.place("view", 0.1, 0.6))
    (x, y), (to_x, to_y) = window.point((72, 135, 0)), window.point((35, 172, 0))
    window.drag((x, y), (to_x - x, to_y - y), steps=6)
    save(window, "draw-pose")


def sparks(window: Driver) -> None:
    window.settle()
    window.click("tab.animate")
    window.click(window.point(window.ask("app.posing.figure.position('RightForeArm', (-60, 142, 0))")))
    window.click("tab.particles")
    save(window, "sparks")


def main() -> None:
    cartwheel = [sample_path("cartwheel"), "--every", 20, "--unit", "cm"]
    scenes = [
        (comparing, cartwheel),
        (explaining, cartwheel),
        (reducing, [sample_path("walk"), "--unit", "cm", "--methods", "quat-slerp", "--frame", 135]),
        (cleaning, [sample_path("walk"), "--unit", "cm", "--methods", "quat-slerp", "--frame", 135]),
        (drawing, []),
        (sparks, [DATA / "examples" / "sparks.mocap.json", "--frame", 55]),
    ]
    with virtual_display() as display:
        for act, arguments in scenes:
            with tempfile.TemporaryDirectory() as folder:
                window = Driver(display, Path(folder), *arguments)
                try:
                    act(window)
                finally:
                    window.kill()
    flags = "--every 20 --unit cm --start 55 --end 145 --size 720x220 --fps 20"
    command = [sys.executable, "-m", "mocapstudio", "render", sample_path(), "-o", IMAGES / "cartwheel.gif"]
    subprocess.run([*command, *flags.split()], check=True)
    flags = "--every 30 --methods quat-slerp,euler-linear --strobe 7 --overlay --unit cm --style paper"
    subprocess.run([*command[:-1], strobe := IMAGES / "strobe.png", *flags.split()], check=True)
    with Image.open(strobe) as clear:  # a page may be dark
        on_white = Image.alpha_composite(Image.new("RGBA", clear.size, "white"), clear).convert("RGB")
    on_white.reduce(2).quantize(256).save(strobe, optimize=True)


if __name__ == "__main__":
    main()
