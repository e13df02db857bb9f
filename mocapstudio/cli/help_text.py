"""Plain help. Typer's boxed help takes as long to import as all the rest of `--help`."""

import sys
from collections import defaultdict
from typing import Any

from typer.core import TyperCommand

from mocapstudio.cli.windows import expanded


class SectionedCommand(TyperCommand):
    """Keeps the options' headings, which Typer's plain help drops. On Windows it does a shell's work too."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if sys.platform == "win32":
            flags = [f for each in self.params if not getattr(each, "is_flag", True) for f in each.opts]
            args = list(expanded(args, flags))
        return super().parse_args(ctx, args)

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
