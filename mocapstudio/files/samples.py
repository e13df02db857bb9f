"""The synthetic clips that come with the package."""

from pathlib import Path

from mocapstudio.problems import UsageError, quoted

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the data inside the package; a checkout keeps it beside the package.
DATA = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent / "data"

FIRST_SAMPLE = "cartwheel"
SAMPLE_EVERY = 20  # a key spacing at which the methods differ at a glance


def sample_names() -> list[str]:
    return sorted(file.stem for file in (DATA / "bvh").glob("*.bvh"))


def sample_path(name: str = FIRST_SAMPLE) -> Path:
    """The path of a synthetic sample clip: 'cartwheel', 'spin' or 'walk'."""
    if name not in sample_names():
        raise UsageError(f"there is no sample {quoted(name)} (the samples are {', '.join(sample_names())})")
    return DATA / "bvh" / f"{name}.bvh"
