"""The manual that ships with the program, as one web page that needs no network."""

import html
import re
import webbrowser
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from mocapstudio.files.samples import DATA
from mocapstudio.formats.files import write_file
from mocapstudio.problems import notice, warn

if TYPE_CHECKING:
    from markdown_it.token import Token

_ROOT = DATA.parent  # the README and docs/ lie beside data/, in a wheel as in the repository
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>mocapstudio {version} manual</title>
<style>
:root {{ color-scheme: light dark; font: 16px/1.55 system-ui, sans-serif; }}
body {{ margin: 0; }}
nav {{ position: fixed; inset: 0 auto 0 0; width: 14em; padding: 1.5em; overflow: auto; background: #8881; }}
nav a {{ display: block; padding: .2em 0; text-decoration: none; }}
section {{ margin-left: 17em; padding: 1em 2.5em 3em; max-width: 56em; border-bottom: 1px solid #8884; }}
img {{ max-width: 100%; }}
table {{ display: block; overflow-x: auto; border-collapse: collapse; }}
th, td {{ padding: .3em .7em; border-bottom: 1px solid #8884; text-align: left; vertical-align: top; }}
pre {{ padding: .8em; overflow: auto; background: #8881; }}
</style>
<nav>{contents}</nav>
{sections}
</html>
"""


def program_version() -> str:
    return version("mocapstudio")


def manual_html() -> str:
    from markdown_it import MarkdownIt

    parser, readme = MarkdownIt("js-default"), _ROOT / "README.md"
    listed = re.findall(r"\((docs/[\w-]+\.md)\)", readme.read_text("utf-8").rpartition("## Manual")[2])
    pages = dict.fromkeys([readme, *(_ROOT / name for name in listed), *sorted(_ROOT.glob("docs/*.md"))])
    contents, sections = [], []
    for page in pages:
        tokens = parser.parse(page.read_text("utf-8"))
        title, *_ = _anchored_headings(tokens, page)
        for token in tokens:
            for part in token.children or ():
                _relink(part, page)
        contents.append(f'<a href="#{page.stem}">{html.escape(title)}</a>')
        body = parser.renderer.render(tokens, parser.options, {})
        sections.append(f'<section id="{page.stem}">{body}</section>')
    return _PAGE.format(version=program_version(), contents="".join(contents), sections="\n".join(sections))


def _anchored_headings(tokens: list["Token"], page: Path) -> Iterator[str]:
    for number, token in enumerate(tokens):
        if token.type == "heading_open":
            title = tokens[number + 1].content
            slug = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
            token.attrs["id"] = f"{page.stem}.{slug}"
            yield title


def _relink(token: "Token", page: Path) -> None:
    for name in token.attrs.keys() & {"href", "src"}:
        path, _, slug = str(token.attrs[name]).partition("#")
        if ":" in path:
            continue
        target = (page.parent / path).resolve() if path else page
        if target.suffix == ".md" and target.parent in (_ROOT, _ROOT / "docs"):
            token.attrs[name] = f"#{target.stem}{'.' * bool(slug)}{slug}"
        elif target.exists():
            token.attrs[name] = target.as_uri()
        else:  # a file of the repository, which a wheel has elsewhere or not at all
            del token.attrs[name]


def show_manual() -> None:
    path = platformdirs.user_state_path("mocapstudio", ensure_exists=True) / "manual.html"
    write_file(path, manual_html().encode())
    show_page(path, "the manual", "#studio")


def show_page(path: Path, what: str, anchor: str = "") -> None:
    if webbrowser.open(path.as_uri() + anchor):
        notice(f"{what}, {path}, is open in your web browser")
    else:
        warn(f"no web browser would start; {what} is the file {path}")
