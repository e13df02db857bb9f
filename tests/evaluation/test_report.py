import os
import shlex
import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image

import mocapstudio
from mocapstudio.report.latex import escaped

CLIP, JOINT = "=1+1 <b>&$x_{ 'é舞; touch %.bvh", "=<i>$\\frac_&"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.texts, self.commands = [], [], [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)
        if data.startswith("mocapstudio studio"):
            self.commands.append(shlex.split(data))


def worst_as_shown(cli, command):
    """The worst frame by `compare`, given the flags of a studio command; and the frame that it opens."""
    place = command.index("--frame")
    outcome = cli("compare", *command[2:place], *command[place + 2 :], "--json")
    assert outcome.code == 0, outcome.err
    return outcome.out, f'"worst_frame": {command[place + 1]},'


@pytest.fixture
def awkward(folder):
    clips = folder(a=150, b=110)
    (clips / CLIP).write_text((clips / "a.bvh").read_text().replace("joint", JOINT), encoding="utf-8")
    (clips / "a.bvh").unlink()
    mocapstudio.save(mocapstudio.load(clips / "b.bvh", fps=60), clips / "b.bvh")
    return clips


@pytest.mark.skipif(os.name == "nt", reason="the file's name is not allowed there")
def test_every_output_is_written_and_names_stay_text(cli, awkward, plugin, rows, tmp_path):
    out = tmp_path / "out"
    flags = "--gaps", "5,20", "--plugin", plugin(name="é舞"), "--methods", "é舞,euler-bspline,quat-squad"
    assert cli("evaluate", awkward, "-o", out, *flags, "--translation", "cubic").code == 0
    first = rows(out / "results.csv")[0]
    assert first["clip"] == f"'{CLIP}" and first["worst_joint"].startswith(f"'{JOINT}")
    page = Page(out / "report.html")
    assert CLIP in page.texts and any(text.startswith(JOINT) for text in page.texts)
    assert not {"i", "link"} & set(page.tags) and page.tags.count("script") == 2
    assert len(page.links) == 3 and all(link.startswith("data:image/png") for link in page.links)
    assert len(page.commands) == 6
    for command in page.commands:
        shown, frame = worst_as_shown(cli, command)
        assert frame in shown
    for name in ("ranking", "spacing", "joints"):
        assert np.asarray(Image.open(out / f"{name}.png").convert("L")).std() > 10
        pdf = (out / f"{name}.pdf").read_bytes()
        assert pdf.startswith(b"%PDF") and b"/Type3" not in pdf and b"/Creator (mocapstudio)" in pdf
        assert Image.open(out / f"{name}.png").info["Software"] == "mocapstudio"
    assert b'<meta name="generator" content="mocapstudio">' in (out / "report.html").read_bytes()[:200]
    table = (out / "table.tex").read_text(encoding="utf-8")
    assert table.startswith("% Written by mocapstudio")
    assert f"{float(rows(out / 'ranking.csv')[0]['mean']):.3f}"[:3] in table and "NPSS" in table
    if shutil.which("pdflatex"):
        document = r"\documentclass{article}\begin{document}\input{table}\end{document}"
        done = subprocess.run(
            ["pdflatex", "-halt-on-error", document], cwd=out, capture_output=True, input=b""
        )
        assert done.returncode == 0, done.stdout[-600:]


@pytest.mark.parametrize(
    "job", ["trace --joints Head -o {}/walk.csv", "reduce --tolerance 5cm --end 20 -o {}/walk.glb"]
)
def test_other_plots_say_who_made_them(cli, job, tmp_path):
    verb, *flags = (word.format(tmp_path) for word in job.split())
    outcome = cli(verb, mocapstudio.sample_path("walk"), *flags, "--plot", tmp_path / "plot.png")
    assert outcome.code == 0, outcome.err
    assert Image.open(tmp_path / "plot.png").info["Software"] == "mocapstudio"


def test_latex_gets_no_command_from_a_name():
    assert escaped(r"\input{a_b}--é舞%") == (
        r"\textbackslash{}input\{a\_b\}-{}-\'{e}\unicodeor{舞}{(U+821E)}\%"
    )


def test_compare_writes_the_report_for_one_clip(cli, tmp_path):
    walk, made = mocapstudio.sample_path("walk"), tmp_path / "made here.bvh"
    mocapstudio.save(mocapstudio.interpolate(mocapstudio.load(walk), "hold", every=7), made)
    flags = "--methods", "quat-cubic,euler-bezier", "--prediction", f"<i>net={made}", "--keys", "0,9,30,99"
    assert cli("compare", walk, *flags, "--report", tmp_path / "r.html").code == 0
    page = Page(tmp_path / "r.html")
    assert "<i>net" in page.texts and "euler-bezier*" in page.texts and "i" not in page.tags
    assert len(page.links) == len(page.commands) == 3
    for command in page.commands:
        shown, frame = worst_as_shown(cli, command)
        assert frame in shown
    assert cli("compare", walk, "--report", tmp_path / "r.pdf").code == 2
