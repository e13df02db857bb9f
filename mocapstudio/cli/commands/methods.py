"""`mocapstudio methods`."""

from mocapstudio.cli import options
from mocapstudio.cli.running import run


def methods(plugins: options.Plugins = None, as_json: options.Json = False) -> None:
    """List the interpolation methods, with their options and continuity."""
    run("methods", locals())
