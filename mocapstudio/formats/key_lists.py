"""Lists of key frames, as people type them."""

import re

from mocapstudio.problems import UsageError, quoted


def parse_keys(typed: str) -> list[int]:
    words = re.split(r"[,;\s]+", typed.strip())
    for word in words:
        if word and not word.isdecimal():
            raise UsageError(f"the key {quoted(word)} is not a frame number")
    return [int(word) for word in words if word]
