"""Key motion capture, compare interpolators side by side, and export marker traces.

>>> import mocapstudio
>>> clip = mocapstudio.load(mocapstudio.sample_path("walk"))
>>> mocapstudio.compare(clip, every=8).methods["quat-slerp"].position_mean

The names in `__all__` are the public API. The modules below this one are not, and may change.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mocapstudio.comparison.compare import Score
    from mocapstudio.document.figure_files import load_figure, save_figure
    from mocapstudio.files.samples import sample_path
    from mocapstudio.interpolation.keying import interpolate, key
    from mocapstudio.interpolation.plugins import KeyPoses, method
    from mocapstudio.interpolation.sampling import sample
    from mocapstudio.model.animation import Animation
    from mocapstudio.model.clip import Clip
    from mocapstudio.model.skeleton import Skeleton
    from mocapstudio.problems import MocapError, MocapWarning
    from mocapstudio.rig.figure import Figure
    from mocapstudio.rig.performance import Performance
    from mocapstudio.verbs.clips import load, save
    from mocapstudio.verbs.compare import Comparison, compare
    from mocapstudio.verbs.convert import convert
    from mocapstudio.verbs.evaluate import evaluate
    from mocapstudio.verbs.info import info
    from mocapstudio.verbs.methods import methods
    from mocapstudio.verbs.reduce import reduce
    from mocapstudio.verbs.reducing import Reduction
    from mocapstudio.verbs.render import render
    from mocapstudio.verbs.trace import trace

__all__ = [
    "Animation",
    "Clip",
    "Comparison",
    "Figure",
    "KeyPoses",
    "MocapError",
    "MocapWarning",
    "Performance",
    "Reduction",
    "Score",
    "Skeleton",
    "compare",
    "convert",
    "evaluate",
    "info",
    "interpolate",
    "key",
    "load",
    "load_figure",
    "method",
    "methods",
    "reduce",
    "render",
    "sample",
    "sample_path",
    "save",
    "save_figure",
    "trace",
]

# Imported on first use, so that `mocapstudio --help` does not wait for NumPy and Numba.
_HOMES = {
    **{
        f"verbs.{verb}": (verb,)
        for verb in ("convert", "evaluate", "info", "methods", "reduce", "render", "trace")
    },
    "verbs.compare": ("Comparison", "compare"),
    "verbs.reducing": ("Reduction",),
    "comparison.compare": ("Score",),
    "interpolation.keying": ("interpolate", "key"),
    "interpolation.sampling": ("sample",),
    "verbs.clips": ("load", "save"),
    "files.samples": ("sample_path",),
    "model.animation": ("Animation",),
    "model.clip": ("Clip",),
    "model.skeleton": ("Skeleton",),
    "document.figure_files": ("load_figure", "save_figure"),
    "rig.figure": ("Figure",),
    "rig.performance": ("Performance",),
    "interpolation.plugins": ("KeyPoses", "method"),
    "problems": ("MocapError", "MocapWarning"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for home, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(importlib.import_module(f"{__name__}.{home}"), name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
