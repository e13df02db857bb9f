"""A damaged ASF skeleton or AMC motion."""

import random
from pathlib import Path

from tests.support.acclaim import amc_text, asf_text, motion
from tools.fuzzing.damage import damaged


def case(rng: random.Random, folder: Path) -> tuple[Path, dict]:
    header = rng.choice((":FULLY-SPECIFIED\n:DEGREES\n", ":SAMPLES-PER-SECOND 30\n:RADIANS\n"))
    skeleton = asf_text().replace("rx ty", rng.choice(("rx ty", "rx l")))
    files = {folder / "07.asf": skeleton.encode(), folder / "07_01.amc": amc_text(motion(), header).encode()}
    spoilt = rng.choice(list(files))
    for file, content in files.items():
        file.write_bytes(damaged(content, rng) if file == spoilt else content)
    return rng.choice((spoilt, folder / "07_01.amc")), {}
