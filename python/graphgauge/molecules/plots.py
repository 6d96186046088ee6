"""Drawn molecules, and the distributions of their properties."""

from __future__ import annotations

import io
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from graphgauge._base.errors import InputError, check_int
from graphgauge._base.types import Floats
from graphgauge.molecules import features
from graphgauge.molecules.set import Molecules, of_canonical
from graphgauge.report.figures import INK, Canvas, Line, Panel, Where, color, line_chart, name_axes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PROPERTIES = {"logp": "logP", "sa": "SA", "qed": "QED", "weight": "Weight"}
#: The molecules that stand for a set whose properties no column has needed.
_SAMPLE = 5000
#: Longer SMILES are slow to lay out, and too fine to see.
_LONGEST_DRAWN = 300


def molecules(
    reference: Molecules | None, models: Mapping[str, Molecules], count: int, ax: Where
) -> Figure:
    count = check_int("count", count, 1, 12)
    rows = _with_molecules(reference, models)
    canvas = Canvas(len(rows) * count, count, (1.9, 1.45), "Sample molecules of each set", ax)
    from matplotlib.image import imread
    from rdkit.Chem.Draw import rdMolDraw2D
    from rdkit.rdBase import BlockLogs

    from graphgauge.molecules import chemistry

    for axes in canvas.panels:
        axes.set(xticks=[], yticks=[], frame_on=False)
    for index, (name, _, found) in enumerate(rows):
        panels = canvas.panels[index * count : (index + 1) * count]
        name_axes(panels[0], "", ylabel=name)
        drawable = [text for text in _sample(found, 10 * count) if len(text) <= _LONGEST_DRAWN]
        for axes, smiles in zip(panels, drawable):
            drawing = rdMolDraw2D.MolDraw2DCairo(380, 290)
            drawing.drawOptions().fixedBondLength = 40
            with BlockLogs():
                rdMolDraw2D.PrepareAndDrawMolecule(drawing, chemistry.parsed(smiles))
            drawing.FinishDrawing()
            axes.imshow(imread(io.BytesIO(drawing.GetDrawingText())), interpolation="none")
    return canvas.figure


def properties(reference: Molecules | None, models: Mapping[str, Molecules], ax: Where) -> Figure:
    rows = []
    for name, tint, found in _with_molecules(reference, models):
        if not _PROPERTIES.keys() <= found._kept.keys():
            found = of_canonical(_sample(found, _SAMPLE))
            features.describe(found, _PROPERTIES)
        rows.append((name, tint, found))
    panels = []
    for key, title in _PROPERTIES.items():
        values = [features.values(found, key) for *_, found in rows]
        bins = int(np.clip(min(map(len, values)) ** 0.5, 10, 50))
        edges = np.histogram_bin_edges(list(map(_ends, values)), bins)
        lines = []
        for (name, tint, _), own in zip(rows, values):
            density = np.histogram(own, edges)[0] / len(own) / np.diff(edges)
            lines.append(Line(name, (edges[1:] + edges[:-1]) / 2, density, tint))
        panels.append(Panel(title, lines, ylabel="Density"))
    return line_chart(panels, "The distributions of four properties", ax)


def _ends(values: Floats) -> tuple[float, float]:
    """The range without strays, which would squeeze all the other molecules into one bin."""
    least, low, high, most = np.quantile(values, [0, 0.25, 0.75, 1])
    return max(least, low - 3 * (high - low)), min(most, high + 3 * (high - low))


def _with_molecules(
    reference: Molecules | None, models: Mapping[str, Molecules]
) -> list[tuple[str, str, Molecules]]:
    """The name and colour of each set that has a valid molecule."""
    rows = [] if reference is None else [("Reference", INK, reference)]
    for index, (name, found) in enumerate(models.items()):
        if found.valid.any():
            rows.append((name, color(index), found))
    if not rows:
        raise InputError("there is no valid molecule to plot")
    return rows


def _sample(found: Molecules, count: int) -> list[str]:
    codes = np.random.default_rng(0).permutation(found._valid_codes)[:count]
    return [found._distinct[code] for code in codes.tolist()]
