"""Keys under slow frames, Escape, the status line and the Help menu."""

from importlib.metadata import version

import mocapstudio


def test_keys_escape_and_help(start, tmp_path, monkeypatch):
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > "{tmp_path}/address"\n')
    browser.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(browser))
    window = start(mocapstudio.sample_path("spin"), "--frame", 7, "--methods", "quat-slerp")

    # One frame sees Ctrl go down, and the next, slow, one sees all the rest.
    window.xdotool("keydown", "ctrl")
    window.draw(1)
    window.xdotool("keydown", "o", "keyup", "ctrl", "keyup", "o")
    window.draw(4)
    assert window.ask("[studio.prompt.title, document.display.layout]") == ["Open", "side-by-side"]
    # Keys that all arrive within one frame count in their order, each with its own modifiers.
    window.xdotool("key", "--delay", 1, "Escape")
    window.draw(3)
    window.press("Escape")
    window.xdotool("key", "--delay", 1, "k", "Right", "k", "ctrl+z", "o")
    window.draw(12)
    assert window.ask("[sorted(document.hand_keys), document.display.layout]") == [[7], "overlaid"]
    assert window.ask("studio.prompt") is None

    window.press("w")
    assert "worst error" in window.ask("studio.messages.status")
    window.press("Right")
    assert window.ask("studio.messages.status") == ""

    window.ask("studio.messages.tell('warning', 'still here')")
    window.click("menu.File")
    item = window.place("menu.open")
    window.press("Escape")
    window.click(item)
    assert window.ask("studio.prompt") is None
    x, y = window.place("unit", 0.3, 0)
    window.click("unit")
    window.press("Escape")
    window.click((x, y - 60))  # where a unit was listed
    assert window.ask("document.unit") is None
    assert window.alerts() == ["still here"]
    window.click("tab.compare")
    window.press("Escape")
    assert window.alerts() == []

    window.press("ctrl+e")
    window.draw(4)
    window.click("dialog.format")
    window.press("Escape")
    assert window.ask("studio.prompt.title") == "Export traces"
    window.press("Escape")
    assert window.ask("studio.prompt") is None

    window.menu("Help", "about")
    assert version("mocapstudio") in window.ask("dpg.get_value(find('about.version'))")
    window.press("Escape")
    window.menu("Help", "manual")
    window.settle()
    assert (tmp_path / "address").read_text().strip().endswith("/manual.html#studio")
    assert '<h1 id="studio.the-studio">' in next(tmp_path.rglob("manual.html")).read_text()
