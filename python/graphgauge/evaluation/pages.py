"""The HTML pages of reports and selections."""

from __future__ import annotations

from typing import TYPE_CHECKING

from graphgauge._types import PathLike
from graphgauge.evaluation import plots
from graphgauge.output.page import Block, Heading, write_page
from graphgauge.protocols import Protocol

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from graphgauge.evaluation.report import Presented
    from graphgauge.evaluation.selection import Selection


def write_report(result: Presented, path: PathLike, winners: Figure | None = None) -> None:
    blocks: list[Block] = [*result.tables("html")]
    if winners is not None:
        blocks += [
            Heading("Which model wins at each setting"),
            "A cell has a model's colour if, at that width and bin count, the model is closer "
            "than every other beyond noise. Grey cells have no winner. Two colours in one row "
            "are a ranking that the choice of settings can overturn.",
            winners,
        ]
    blocks += _curves(next(iter(result.runs.values()))[0].protocol)
    blocks += [
        Heading("Descriptors"),
        "The mean row of each set, from up to 1,000 of its graphs.",
        result.plot_descriptors(),
    ]
    if plots.drawable(result.runs):
        blocks += [
            Heading("Sample graphs"),
            "Chosen at random, not for their looks.",
            result.plot_graphs(),
        ]
    write_page(path, "Generated graphs against the reference", blocks)


def write_selection(selection: Selection, path: PathLike) -> None:
    curves = [] if selection.protocol is None else _curves(selection.protocol)
    if selection.settings["protocols"]:
        curves = [Heading("How each protocol follows a perturbation"), selection.plot_curves()]
    blocks = [selection.summary(), *curves, Heading("All candidates"), selection.summary(True)]
    write_page(path, "Choosing a protocol by perturbation", blocks)


def _curves(protocol: Protocol) -> list[Block]:
    figure = plots.curves(protocol)
    if figure is None:
        return []
    return [
        Heading("How the protocol was chosen"),
        "MMD² between one half of the reference and the other half, perturbed by growing amounts. "
        "These settings followed the level best, and no model had a part in choosing them. Flat "
        "curves are left out.",
        figure,
    ]
