"""Plain help. Typer's boxed help takes as long to import as all the rest of `--help`."""

from collections import defaultdict
from typing import Any

from typer.core import TyperCommand


class SectionedCommand(TyperCommand):
    """Keeps the options' headings, which Typer's own plain help drops."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections = defaultdict(list)
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                heading = getattr(parameter, "rich_help_panel", None)
                is_argument = parameter.param_type_name == "argument"
                name = parameter.metavar if is_argument else record[0]  # without its Python type
                sections[heading or f"{parameter.param_type_name.title()}s"].append((name, record[1]))
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records, col_max=24)
