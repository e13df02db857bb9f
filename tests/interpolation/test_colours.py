import itertools

import numpy as np
import pytest

from mocapstudio.document.document import Document
from mocapstudio.interpolation.colours import colour_of, palette
from mocapstudio.interpolation.methods import BUILT_IN, METHODS

APART = 15  # in CIEDE2000, where about 2 can just be seen


def lab(colour):
    linear = np.where((c := np.array(colour)) <= 0.04045, c / 12.92, ((c + 0.055) / 1.055) ** 2.4)
    to_xyz = [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
    xyz = to_xyz @ linear / [0.95047, 1, 1.08883]
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116)
    return 116 * y - 16, 500 * (x - y), 200 * (y - z)


def ciede2000(one, other):
    def vividness(chroma):
        return np.sqrt(chroma**7 / (chroma**7 + 25**7))

    stretch = 1.5 - vividness((np.hypot(*one[1:]) + np.hypot(*other[1:])) / 2) / 2
    first, second = (complex(a * stretch, b) for _, a, b in (one, other))
    turn, chroma = np.angle(second / first), (abs(first) + abs(second)) / 2
    hue, grey = np.degrees(np.angle(first) + turn / 2) % 360, ((one[0] + other[0]) / 2 - 50) ** 2
    waves = 1 + np.cos(np.radians([hue - 30, 2 * hue, 3 * hue + 6, 4 * hue - 63])) @ [-0.17, 0.24, 0.32, -0.2]
    light = (other[0] - one[0]) / (1 + 0.015 * grey / np.sqrt(20 + grey))
    strong = (abs(second) - abs(first)) / (1 + 0.045 * chroma)
    around = 2 * np.sqrt(abs(first * second)) * np.sin(turn / 2) / (1 + 0.015 * chroma * waves)
    twist = -2 * vividness(chroma) * np.sin(np.radians(60) * np.exp(-(((hue - 275) / 25) ** 2)))
    return np.sqrt(light**2 + strong**2 + around**2 + twist * strong * around)


def nearest(colours):
    return min(ciede2000(lab(a), lab(b)) for a, b in itertools.combinations(colours, 2))


def test_the_distance_gives_a_published_value():
    assert ciede2000((50, 2.6772, -79.7751), (50, 0, -82.7485)) == pytest.approx(2.0425, abs=1e-4)


@pytest.mark.parametrize("on_white", [False, True])
@pytest.mark.parametrize(
    "names",
    [
        [*BUILT_IN, "net", "net:steps=2", "net:steps=4", "Made", "hold:translation=cubic", "other"],
        [f"euler-cardinal:tension={tenths / 10}" for tenths in range(-10, 11)],
    ],
)
def test_things_shown_together_look_different_and_stand_out(names, on_white, monkeypatch):
    monkeypatch.setitem(METHODS, "net", METHODS["hold"])
    colours = palette(["original", "reduced", *names], on_white)
    assert nearest(colours.values()) > APART
    assert all(lab(each)[0] < 73 if on_white else lab(each)[0] > 47 for each in colours.values())
    assert colours == palette([*reversed(names), "original", "reduced"], on_white)


def test_the_window_keeps_a_methods_colour_and_parts_its_settings():
    settings = ["euler-cardinal:tension=0.2", "euler-cardinal", "euler-cardinal:tension=0.3", "hold"]
    colours = {layer.label: layer.colour for layer in Document().with_methods(settings).layers}
    assert nearest(colours.values()) > APART and colours["euler-cardinal"] == colour_of("euler-cardinal")


def test_a_prediction_has_its_colour_whichever_plugins_are_loaded(monkeypatch):
    alone = palette(["ours", "hold"], on_white=True)
    monkeypatch.setitem(METHODS, "net", METHODS["hold"])
    assert palette(["net", "net:steps=2", "ours", "hold"], on_white=True).items() >= alone.items()
