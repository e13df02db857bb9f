"""Compare interpolators on motion capture, reduce it to few keyframes, and export marker traces.

>>> import mocapstudio
>>> clip = mocapstudio.load(mocapstudio.sample_path("walk"))
>>> mocapstudio.compare(clip, every=8).methods["quat-slerp"].position_mean

The names in `__all__` are the public API. The modules below this one are not, and may change.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mocapstudio.comparison.compare import Score as Score
    from mocapstudio.document.figure_files import load_figure as load_figure, save_figure as save_figure
    from mocapstudio.files.samples import sample_path as sample_path
    from mocapstudio.interpolation.keying import interpolate as interpolate, key as key
    from mocapstudio.interpolation.plugins import KeyPoses as KeyPoses, method as method
    from mocapstudio.interpolation.sampling import sample as sample
    from mocapstudio.model.animation import Animation as Animation
    from mocapstudio.model.clip import Clip as Clip
    from mocapstudio.model.skeleton import Skeleton as Skeleton
    from mocapstudio.problems import MocapError as MocapError, MocapWarning as MocapWarning
    from mocapstudio.rig.figure import Figure as Figure
    from mocapstudio.rig.performance import Performance as Performance
    from mocapstudio.verbs.arrays import from_arrays as from_arrays
    from mocapstudio.verbs.clean import clean as clean
    from mocapstudio.verbs.clips import load as load, save as save
    from mocapstudio.verbs.compare import Comparison as Comparison, compare as compare
    from mocapstudio.verbs.convert import convert as convert
    from mocapstudio.verbs.download import download as download
    from mocapstudio.verbs.evaluate import evaluate as evaluate
    from mocapstudio.verbs.info import info as info
    from mocapstudio.verbs.methods import methods as methods
    from mocapstudio.verbs.reduce import reduce as reduce
    from mocapstudio.verbs.reduction_result import Reduction as Reduction
    from mocapstudio.verbs.render import render as render
    from mocapstudio.verbs.trace import trace as trace
    from mocapstudio.verbs.train import train as train

# Imported on first use, so that `mocapstudio --help` does not wait for NumPy and Numba.
_HOMES = {
    **{
        f"verbs.{verb}": (verb,)
        for verb in (
            "clean",
            "convert",
            "download",
            "evaluate",
            "info",
            "methods",
            "reduce",
            "render",
            "trace",
            "train",
        )
    },
    "verbs.compare": ("Comparison", "compare"),
    "verbs.reduction_result": ("Reduction",),
    "comparison.compare": ("Score",),
    "interpolation.keying": ("interpolate", "key"),
    "interpolation.sampling": ("sample",),
    "verbs.arrays": ("from_arrays",),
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
    __all__ = sorted(name for names in _HOMES.values() for name in names)

    def __getattr__(name: str) -> Any:
        for home, names in _HOMES.items():
            if name in names:
                found = getattr(importlib.import_module(f"{__name__}.{home}"), name)
                if not isinstance(found, type):
                    found = importlib.import_module(f"{__name__}.model.arguments").checking(found, _stand_in)
                    found.__module__ = __name__  # where pickle looks for it
                return globals().setdefault(name, found)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def _stand_in(value: Any, wanted: Any) -> Any:
        return importlib.import_module(f"{__name__}.verbs.clips").stand_in(value, wanted)

    def __dir__() -> list[str]:
        return __all__
