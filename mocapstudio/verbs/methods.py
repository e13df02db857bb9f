"""`methods`: the interpolators that are known."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mocapstudio.interpolation.choices import choose_all, typed_setting
from mocapstudio.interpolation.methods import Method
from mocapstudio.verbs.arguments import Paths, method_names
from mocapstudio.verbs.results import Result, Row, table_of

if TYPE_CHECKING:
    from rich.table import Table


@dataclass(frozen=True, repr=False)
class MethodList(Result):
    """What `methods` gives. Its table has a row for each method."""

    known: tuple[Method, ...]

    def to_dict(self) -> dict[str, Any]:
        return {"methods": {row.pop("method"): row for row in self}}

    def __iter__(self) -> Iterator[Row]:
        for method in self.known:
            options = {o.name: {"default": o.default, "summary": o.summary} for o in method.options}
            facts = ("summary", "family", "continuity", "passes_through_keys")
            yield {
                "method": method.name,
                **{name: getattr(method, name) for name in facts},
                "options": options,
            }

    def _shown(self) -> Iterator["str | Table"]:
        table = table_of("method", "continuity", "options", "", text=range(4))
        for method in sorted(self.known, key=lambda method: (method.family == "other", method.family)):
            names = ", ".join(
                o.name if o.summary else f"{o.name}={typed_setting(o.default) or '…'}" for o in method.options
            )
            table.add_row(method.name, method.continuity or "unknown", names, method.summary)
        settings = {
            f"{option.name}={typed_setting(option.default) or 'FILE'}": option.summary
            for method in self.known
            for option in method.options
            if option.summary
        } | {"translation": "linear, cubic or original, in place of any method's own"}
        yield table
        yield "\nC0 is continuous in pose, C1 also in velocity, and C2 also in acceleration."
        yield "Options follow a colon, as in euler-cardinal:tension=0.5. With their defaults:"
        yield from (f"  {setting:21}{summary}" for setting, summary in settings.items())


def methods(*, plugins: Paths | None = None) -> MethodList:
    """The interpolation methods, with their options and continuity. `plugins` are files that add more."""
    with method_names(None, plugins):
        return MethodList(tuple(choice.method for choice in choose_all(None)))
