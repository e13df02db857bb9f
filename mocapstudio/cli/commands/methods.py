"""`mocapstudio methods`."""

import contextlib
import sys

from mocapstudio.cli import console, options


def methods(plugins: options.Plugins = None, as_json: options.Json = False) -> None:
    """List the interpolation methods, with their options and continuity."""
    from rich import box
    from rich.table import Table

    from mocapstudio.interpolation.choices import choose_all

    with contextlib.redirect_stdout(sys.stderr):
        known = [choice.method for choice in choose_all(None)]
    if as_json:
        described = {
            method.name: {
                "summary": method.summary,
                "family": method.family,
                "continuity": method.continuity,
                "passes_through_keys": method.passes_through_keys,
                "options": {o.name: {"default": o.default, "summary": o.summary} for o in method.options},
            }
            for method in known
        }
        console.show_json({"methods": described})
        return
    table = Table("method", "continuity", "options", "", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for method in sorted(known, key=lambda method: (method.family == "other", method.family)):
        names = ", ".join(option.name for option in method.options)
        table.add_row(method.name, method.continuity or "unknown", names, method.summary)
    settings = {
        f"{option.name}={str(option.default).lower().removesuffix('.0')}": option.summary
        for method in known
        for option in method.options
    } | {"translation": "linear, cubic or original, in place of any method's own"}
    console.show(
        table,
        "\nC0 is continuous in pose, C1 also in velocity, and C2 also in acceleration.",
        "Options follow a colon, as in euler-cardinal:tension=0.5. With their defaults:",
        *(f"  {setting:13}{summary}" for setting, summary in settings.items()),
    )
