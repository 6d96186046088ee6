"""Draw the README's picture: how the default and the usual settings follow a perturbation."""

import sys

import graphgauge as gg

selection = gg.select(
    gg.datasets.planar(200),
    protocol=["default", "gran", "graphrnn"],
    descriptors=["degree", "clustering", "orbit", "spectral"],
    perturbations=["rewire_edges", "add_edges"],
)
print(selection)
selection.plot_curves().savefig(sys.argv[1] if sys.argv[1:] else "curves.png", dpi=110)
