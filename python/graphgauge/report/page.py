"""Self-contained HTML reports."""

from __future__ import annotations

import base64
import html
import io
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Union

from graphgauge._base.errors import import_extra
from graphgauge._base.types import PathLike
from graphgauge._core import __version__
from graphgauge.io.atomic import write_text
from graphgauge.report.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1a1a1a; background: #fff;
       max-width: 72rem; margin: 2rem auto; padding: 0 1rem; }
h2 { margin: 2.2rem 0 .4rem; font-size: 1.15rem; }
table { border-collapse: collapse; margin: 1rem 0 .6rem; font-variant-numeric: tabular-nums; }
caption { text-align: left; font-weight: 600; padding-bottom: .4rem; }
th, td { padding: .3rem .7rem; border-bottom: 1px solid #ddd; }
th { border-bottom: 2px solid #333; }
.verdict { font-size: 1.1rem; border-left: 4px solid #0072B2; padding: .3rem .8rem; }
img { max-width: 100%; }
.note, footer { color: #555; font-size: .87rem; margin: .2rem 0; }
footer { margin-top: 2.5rem; }
"""


@dataclass(frozen=True)
class Heading:
    """The title of a section, and what it shows."""

    text: str
    explanation: str = ""


Block = Union[Heading, Table, "Figure"]


def write_page(path: PathLike, title: str, opening: str, blocks: Iterable[Block]) -> None:
    """Write some HTML, then headings, tables and figures, as one file that loads nothing else."""
    name = html.escape(title)
    head = f'<meta charset="utf-8"><title>{name}</title><style>{_STYLE}</style>'
    body = [
        f"<h1>{name}</h1>",
        opening,
        *map(_render, blocks),
        f"<footer>graphgauge {__version__}</footer>",
    ]
    lines = ["<!doctype html>", f'<html lang="en"><head>{head}</head><body>', *body]
    write_text(path, "\n".join([*lines, "</body></html>\n"]))


def _render(block: Block) -> str:
    if isinstance(block, Heading):
        return f"<h2>{html.escape(block.text)}</h2><p>{html.escape(block.explanation)}</p>"
    if isinstance(block, Table):
        return block.render("html")
    svg, canvas = io.BytesIO(), import_extra("matplotlib.backends.backend_svg", "plot")
    # `savefig` would draw the figure twice.
    canvas.FigureCanvasSVG(block).print_svg(svg, metadata={"Date": None})
    data = base64.b64encode(svg.getvalue()).decode()
    return (
        f'<img alt="{html.escape(str(block.get_label()))}" src="data:image/svg+xml;base64,{data}">'
    )
