"""Runs the samples of the README and the manual, each page in an empty folder.

A `python` block runs after those above it, unless its first line is `# NAME.py`: then it is that
file. The lines of a `console` block that start with `$ ` run in a shell.
"""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def samples(page):
    return re.findall(r"^```(python|console)\n(.*?)^```", page.read_text(), re.M | re.S)


@pytest.mark.parametrize("page", [*filter(samples, PAGES)], ids=lambda page: page.stem)
def test_samples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {}
    for number, (language, text) in enumerate(samples(page)):
        if language == "console":
            for command in re.findall(r"^\$ (.*)", text, re.M):
                subprocess.run(["bash", "-eo", "pipefail", "-c", command], check=True)
        elif file := re.match(r"# (\w+\.py)\n", text):
            Path(file[1]).write_text(text)
        else:
            script = tmp_path / f"sample_{number}.py"
            script.write_text(text)
            names = runpy.run_path(str(script), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
    links = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []
