"""What was done to an evaluation's clips first, by its options or by a document's own steps."""

from collections.abc import Mapping
from typing import Any

from mocapstudio.cleaning.steps import Steps
from mocapstudio.problems import counted

_NAMED = 3


def pooled_cleaning(asked: Steps, by_clip: Mapping[str, dict[str, Any]], clips: int) -> dict[str, Any] | None:
    """The steps `asked` of all, a `summary`, and under `clips` what was done to each."""
    if not by_clip:
        return None
    summaries = {each["summary"] for each in by_clip.values()}
    if len(by_clip) == clips and len(summaries) == 1:
        words = list(summaries)
    else:
        own = [
            f"{name}: {each['summary']}"
            for name, each in by_clip.items()
            if each["summary"] != asked.in_words(each.get("cutoff"))
        ]
        words = [asked.in_words()] if asked.asked else []
        if asked.filter == "auto":
            low, high = (end(each["cutoff"] for each in by_clip.values()) for end in (min, max))
            words[0] += f", {f'{low:g} to ' * (low < high)}{high:g} Hz"
        words += own[:_NAMED]
        if more := len(own[_NAMED:]):
            words.append(f"{counted(more, 'more clip')} with other steps")
    return asked.described() | {"summary": "; ".join(words), "clips": dict(by_clip)}
