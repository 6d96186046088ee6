"""The manual's examples run, its links lead somewhere, and its reference is complete."""

import os
import re
import subprocess
import sys
from pathlib import Path

import graphgauge as gg
import pytest
from graphgauge import links

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_examples_run(page, tmp_path, monkeypatch):
    """Blocks marked `python` share a namespace; those marked `console` hold shell commands."""
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    text = page.read_text(encoding="utf-8")
    for language, code in re.findall(r"^```(python|console)\n(.*?)^```", text, re.M | re.S):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
            continue
        commands = re.findall(r"^\$ ((?:.*\\\n)*.*)", code, re.M)
        script = "\n".join(
            [f'graphgauge() {{ "{sys.executable}" -m graphgauge "$@"; }}', *commands]
        )
        result = subprocess.run(
            ["sh", "-ec", script], capture_output=True, text=True, env=os.environ
        )
        assert result.returncode == 0, result.stderr


@each_page
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text(encoding="utf-8")):
        file, _, anchor = target.partition("#")
        path = page.parent / file if file else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w\- ]", "", h.lower()).replace(" ", "-") for h in headings
            ]


def test_the_reference_names_everything_public():
    words = set(re.findall(r"\w+", (ROOT / "docs" / "api.md").read_text(encoding="utf-8")))
    for module in (gg, gg.descriptors, gg.kernels, gg.datasets, gg.validity, links, gg.molecules):
        assert set(module.__all__) <= words
