"""Keeping what was worked out from a motion for just as long as that motion is in use."""

import functools
from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

Result = TypeVar("Result")


def cached_by_motion(function: Callable[..., Result]) -> Callable[..., Result]:
    """The motion is the first argument. `lru_cache` would keep the last few alive, however long they are."""
    results = WeakKeyDictionary[Any, dict[Hashable, Result]]()

    @functools.wraps(function)
    def cached(motion: Any, *others: Hashable) -> Result:
        if others not in (own := results.setdefault(motion, {})):
            own[others] = function(motion, *others)
        return own[others]

    return cached
