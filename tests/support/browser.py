"""Chromium without a window, driven through its WebDriver on loopback."""

import base64
import contextlib
import json
import os
import re
import shutil
import subprocess
from http.client import HTTPConnection

from tests.support.needs import require

_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --window-size=1100,900"
)


class Browser:
    def __init__(self, port):
        self._port, self._session = port, ""

    def call(self, path, body=None, verb="POST"):
        with contextlib.closing(HTTPConnection("127.0.0.1", self._port, timeout=120)) as connection:
            connection.request(verb, f"/session{self._session}{path}", json.dumps(body or {}))
            reply = json.load(connection.getresponse())["value"]
        assert not (isinstance(reply, dict) and "error" in reply), reply
        return reply

    def open(self, file):
        self.call("/url", {"url": file.as_uri()})

    def ask(self, expression):
        return self.call("/execute/sync", {"script": f"return {expression}", "args": []})

    def element(self, selector):
        return self.call("/element", {"using": "css selector", "value": selector})

    def click(self, selector):
        self.call(f"/element/{next(iter(self.element(selector).values()))}/click")

    def press(self, selector, keys):
        self.call(f"/element/{next(iter(self.element(selector).values()))}/value", {"text": keys})

    def drag(self, selector, across, down):
        moves = [
            {"type": "pointerMove", "origin": self.element(selector), "x": 0, "y": 0},
            {"type": "pointerDown", "button": 0},
            {"type": "pointerMove", "origin": "pointer", "x": across, "y": down},
            {"type": "pointerUp", "button": 0},
        ]
        self.call("/actions", {"actions": [{"type": "pointer", "id": "mouse", "actions": moves}]})

    def complaints(self):
        return self.call("/se/log", {"type": "browser"})

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("/screenshot", verb="GET")))


@contextlib.contextmanager
def chromium(profile):
    require(shutil.which("chromium") and shutil.which("chromedriver"), "chromium and chromium-driver")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    options = {
        "binary": shutil.which("chromium"),
        "args": [*_FLAGS.split(), *as_root, f"--user-data-dir={profile}"],
    }
    with subprocess.Popen(["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True) as driver:
        try:
            started = (re.search(r"successfully on port (\d+)", line) for line in driver.stdout)
            browser = Browser(int(next(filter(None, started))[1]))
            wanted = {"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "ALL"}}
            browser._session = "/" + browser.call("", {"capabilities": {"alwaysMatch": wanted}})["sessionId"]
            try:
                yield browser
            finally:
                browser.call("", verb="DELETE")
        finally:
            driver.terminate()
