"""Random damage to a file's bytes."""

import random
import re

WORDS = [
    *b"object parent key channel point wrap curve scale angle ball group world".split(),
    *b"{ } ROOT JOINT End Site OFFSET CHANNELS MOTION HIERARCHY Frames: Frame Time: Xrotation Zscale".split(),
    *b":root :bonedata :hierarchy begin end name dof l rx axis length thigh Frame# method hermite".split(),
    *b"0 -0 9 10 -1 . , - + e 1e 1e+ 1,5 1,250 1e308 -1e308 1e999 1e-320 1000000000 0x10 1_0 1/30".split(),
    *b"nan -inf Infinity nan(ind) 1.#QNAN -1.#IND 1.# # // ; | \" ' ( name joint frame Head".split(),
    *(b"\n", b"\r", b"\r\n", b"\t", b" ", b"\0", b"\x1a", b"\xc2", b"\xc2\xa0", b"\xef\xbb\xbf", b"\xff"),
    *(text.encode() for text in ("²", "٣", "−", "“", "”", "\u2028", "\u200b", "左")),
    b"9" * 400,
    b"9" * 5000,
    b"0." + b"0" * 400 + b"1",
]


def damaged(content: bytes, rng: random.Random) -> bytes:
    for _ in range(rng.choice((1, 1, 1, 2, 3, 8))):
        grain = rng.choice((rb"(?s).", rb"\s+|\S+", rb"\s+|\S+", rb"[^\n]*\n|[^\n]+"))
        pieces = re.findall(grain, content) or [b""]
        at, other = rng.randrange(len(pieces)), rng.randrange(len(pieces))
        match rng.randrange(8):
            case 0:
                del pieces[at : at + rng.choice((1, 1, 5))]
            case 1:
                pieces[at] *= rng.choice((2, 3, 50)) if len(content) < 20_000 else 1
            case 2:
                pieces[at], pieces[other] = pieces[other], pieces[at]
            case 3:
                del pieces[at:]
            case 4:
                pieces[at] = rng.randbytes(rng.choice((1, 1, 4)))
            case 5:
                pieces.insert(at, rng.choice(WORDS))
            case 6:
                pieces[at] = rng.choice(WORDS)
            case 7:
                word, replaced = rng.choice(WORDS)[:20], pieces[at]
                pieces = [word if piece == replaced else piece for piece in pieces]
        content = b"".join(pieces)
    if rng.random() < 0.05:
        content = content.decode("latin-1").encode(rng.choice(("utf-16", "utf-16-be", "utf-32")))
        content = content[: len(content) - rng.randrange(2)]
    return content


def damaged_binary(content: bytes, rng: random.Random, within: int | None = None) -> bytes:
    """A few bytes changed in place, so that offsets mostly hold; `within` favours the first so many."""
    changed = bytearray(content)
    for _ in range(rng.choice((1, 1, 2, 6))):
        at = rng.randrange(min(len(changed), within if within and rng.random() < 0.8 else len(changed)))
        new = rng.choice((b"\0", b"\xff", b"\xff\xff", b"\x7f\x80", b"\0\0\x80\x7f", rng.randbytes(1), b"9"))
        changed[at : at + len(new)] = new
    return bytes(changed[: rng.randrange(len(changed))] if rng.random() < 0.1 else changed)
