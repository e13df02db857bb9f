"""What every verb returns: something that prints well, and turns into JSON, a table or a data frame."""

import io
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mocapstudio.problems import for_python, printable

if TYPE_CHECKING:
    from rich.table import Table

Row = dict[str, Any]

_ROWS_SHOWN = 60
_HTML = """<table><thead><tr>{% for name in rows[0] %}<th>{{ name }}</th>{% endfor %}</tr></thead><tbody>
{% for row in rows[:most] %}<tr>{% for value in row.values() %}<td>
{{- "" if value is none else "%.6g" % value if value is float else value -}}
</td>{% endfor %}</tr>
{% endfor %}</tbody></table>{% if rows[most:] %}<p>The first {{ most }} rows.</p>{% endif %}"""


class Result:
    """Iterating gives its table's rows, so `pandas.DataFrame(result)` works too."""

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with `--json`."""
        raise NotImplementedError

    def __iter__(self) -> Iterator[Row]:
        raise NotImplementedError

    def _shown(self) -> Iterable["str | Table"]:
        """What the command prints for a person, line by line."""
        raise NotImplementedError

    def _in_a_row(self) -> Row:
        """Its row in a batch's table."""
        return {name: value for name, value in self.to_dict().items() if not isinstance(value, list | dict)}

    def _in_words(self) -> dict[str, str]:
        """That row as the command prints it. With no cells, a batch prints the whole result."""
        return {}

    def _printed(self) -> Iterable[str]:
        """What a job that writes a file also has for standard output."""
        return ()

    def to_pandas(self) -> Any:
        """Its table as a `pandas.DataFrame`."""
        import pandas

        return pandas.DataFrame(list(self))

    def _text(self, styled: bool = False) -> str:
        """At full width: a table squeezed to fit would cut numbers short."""
        parts = (*self._printed(), *self._shown())
        return "\n".join(part if isinstance(part, str) else _drawn(part, styled) for part in parts)

    def __repr__(self) -> str:
        return for_python(self._text())

    def _repr_html_(self) -> str:
        import jinja2

        rows = list(itertools.islice(self, _ROWS_SHOWN + 1)) or [{}]
        return jinja2.Template(_HTML, autoescape=True).render(rows=rows, most=_ROWS_SHOWN)


def table_of(*headings: str, text: Iterable[int]) -> "Table":
    """The columns at the places in `text` hold words, and the rest numbers."""
    from rich import box
    from rich.table import Column, Table

    words = set(text)
    columns = (
        Column(heading, justify="left" if i in words else "right") for i, heading in enumerate(headings)
    )
    return Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)


def _drawn(table: "Table", styled: bool) -> str:
    from rich.console import Console

    # Markup is off because joint and file names are users' text.
    options: dict[str, Any] = {"markup": False, "highlight": False, "emoji": False, "force_jupyter": False}
    Console(file=(text := io.StringIO()), width=100_000, force_terminal=styled, **options).print(table)
    return text.getvalue().removesuffix("\n")


@dataclass(frozen=True, repr=False)
class Written(Result):
    """A file that `convert` or `render` wrote, with figures that describe it."""

    output: Path
    figures: dict[str, Any]
    summary: str  # those, in words

    def to_dict(self) -> dict[str, Any]:
        return {"output": str(self.output), **self.figures}

    def __iter__(self) -> Iterator[Row]:
        yield self.to_dict()

    def _shown(self) -> Iterator[str]:
        yield f"wrote {printable(str(self.output))}: {self.summary}"
