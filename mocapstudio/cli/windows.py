"""What a Unix shell and its UTF-8 pipes give a program, and Windows does not."""

import codecs
import glob
import os
from collections.abc import Collection, Iterator, Sequence

SPELLED_OUT = "mocapstudio"  # for a stream's `errors`
_PLAIN = {
    "−": "-",
    "–": "-",
    "─": "-",
    "│": "|",
    "└": "`",
    "├": "|",
    "→": "->",
    "…": "...",
    "×": "x",
    "’": "'",
}
_PLAIN |= {"π": "pi", "°": " deg", "²": "^2", "³": "^3", "±": "+/-", "≤": "<=", "≥": ">=", "·": "."}


def _spelled_out(error: UnicodeError) -> tuple[str, int]:
    """Our own signs in ASCII, and any other letter as an escape, so that two names never read alike."""
    assert isinstance(error, UnicodeEncodeError)
    letters = error.object[error.start : error.end]
    return "".join(_PLAIN.get(letter) or ascii(letter)[1:-1] for letter in letters), error.end


codecs.register_error(SPELLED_OUT, _spelled_out)


def expanded(words: Sequence[str], take_values: Collection[str]) -> Iterator[str]:
    """With `~` as the home folder, and `*` and `?` matched, but not in the value of a flag.

    Click's own would expand `--joints *Hand`, take the brackets of `take[1].bvh` for a pattern, and not sort.
    """
    for before, word in zip(["", *words], words, strict=False):
        word = os.path.expanduser(word)  # noqa: PTH111 - unlike Path's, it keeps the text as typed
        is_pattern = before not in take_values and not word.startswith("-") and ("*" in word or "?" in word)
        found = glob.glob(word.replace("[", "[[]"), recursive=True) if is_pattern else []  # noqa: PTH207
        yield from sorted(found) or [word]
