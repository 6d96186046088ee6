"""The manual's examples run, its links lead somewhere, and its reference is complete."""

import ast
import doctest
import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import graphgauge as gg
import pytest
from graphgauge import links
from manual import PAGES, ROOT, diffs

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
BLOCK = re.compile(
    r"^```(python|console)\n(.*?)^```\n(?:\n```text output\n(.*?)^```)?", re.M | re.S
)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.M)


def run_commands(block):
    script = [f'graphgauge() {{ "{sys.executable}" -m graphgauge "$@"; }}', *COMMAND.findall(block)]
    result = subprocess.run(
        ["sh", "-ec", "\n".join(script)], capture_output=True, encoding="utf-8", env=os.environ
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


@each_page
def test_examples_run(page, tmp_path, monkeypatch, capsys, request):
    """Blocks marked `python` share a namespace; those marked `console` hold shell commands.

    Output that a page shows must be what is printed, except where it has `...`. It stands below
    the commands, or in a `text output` block right after the Python.

    `<!-- data: graph-sets/planar.pkl -->` copies that public file into the working folder, and
    `<!-- data: graph-sets/planar.pkl as a.pkl -->` renames it. Without it the page is skipped.
    """
    text = page.read_text(encoding="utf-8")
    for source, name in re.findall(r"^<!-- data: (\S+)(?: as (\S+))? -->", text, re.M):
        shutil.copyfile(
            request.getfixturevalue("data") / source, tmp_path / (name or Path(source).name)
        )
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for language, code, shown in BLOCK.findall(text):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
            printed = capsys.readouterr().out
        else:
            printed, shown = run_commands(code), COMMAND.sub("", code)
        if shown.strip():
            flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            assert doctest.OutputChecker().check_output(shown, printed, flags), printed


def side(hunk, sign):
    """The code of a hunk before the edit, for "-", or after it, for "+"."""
    lines = [line[1:] for line in hunk.splitlines() if line.startswith((sign, " "))]
    return textwrap.dedent("\n".join(lines))


@pytest.mark.parametrize("diff", [pytest.param(diff, id=name) for name, _, diff in diffs()])
def test_a_diff_imports_the_names_that_it_removes(diff):
    hunks = re.split(r"^(?:@@|---|\+\+\+) .*\n", diff, flags=re.M)
    removed, added = set(), {}
    for hunk in hunks:
        exec(side(hunk, "+"), {}, added)
        for statement in ast.parse(side(hunk, "-")).body:
            if isinstance(statement, ast.ImportFrom):
                removed.update(alias.name for alias in statement.names)
    assert removed and set(added) == removed
    assert all(map(callable, added.values()))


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
