"""A damaged TRC or C3D file."""

import random
from pathlib import Path

from tests.support.marker_files import c3d_bytes, points, trc_text
from tools.fuzzing.damage import damaged, damaged_binary


def case(rng: random.Random, folder: Path) -> tuple[Path, dict]:
    if rng.random() < 0.5:
        text = trc_text(points(6), rng.choice(("", "NaN")), rng.choice("\t\t,;"))
        (file := folder / "case.trc").write_bytes(damaged(text.encode(), rng))
    else:
        content = c3d_bytes(rng.choice((84, 85, 86)), rng.random() < 0.5, points(6))
        start = rng.choice((0, 512, 1024))  # of the header, the parameters and the points
        damage = damaged_binary(content[start:], rng, {0: 24, 512: 90}.get(start))
        (file := folder / "case.c3d").write_bytes(content[:start] + damage)
    return file, {}
