import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]


def test_the_lock_pins_every_dependency_within_its_stated_range():
    lines = (ROOT / "requirements.lock").read_text().splitlines()
    pins = dict(line.partition(";")[0].strip().split("==") for line in lines if not line.startswith("#"))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [
        each for name, group in project["optional-dependencies"].items() if name != "train" for each in group
    ]
    for needed in map(Requirement, project["dependencies"] + extras):
        assert pins[canonicalize_name(needed.name)] in needed.specifier, needed
