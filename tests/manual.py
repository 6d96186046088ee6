"""The pages of the manual, and the edits that they suggest for other projects."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def diffs():
    """Each diff, with the heading above it and the commit at which it applies."""
    for page in PAGES:
        for section in re.split(r"^##+ ", page.read_text(encoding="utf-8"), flags=re.M):
            for diff in re.findall(r"^```diff\n(.*?)^```", section, re.M | re.S):
                project, commit = re.match(r"(.*)\n\nAt (\w+)", section).groups()
                yield project, commit, diff
