"""ChemNet and FCD beside the packages ``fcd_torch`` and ``fcd``."""

from pathlib import Path

import fcd
import fcd_torch
import numpy as np
import pytest
from graphgauge.compat import fcd as drop_in
from graphgauge.molecules import chemnet

STRINGS = [
    "C",
    "CC(=O)Oc1ccccc1C(=O)O",
    "C[C@@H](N)C(=O)[O-].[Na+]",
    "F/C=C\\Cl",
    "[Li][Si](Br)[Bi][Cr][Al][Se]%10é",
    ".C",
    "X",
    *("CCl" * 100 + "N" * count for count in range(46, 50)),
]


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, atol=5e-5, rtol=0)


@pytest.mark.parametrize("package", [fcd_torch, fcd])
def test_activations_equal_fcd_torch_with_either_file(package):
    network = chemnet.load(Path(package.__file__).with_name("ChemNet_v0.13_pretrained.pt"))
    strings = [*STRINGS, *("C" * count for count in (348, 349, 350, 900))]
    expected = fcd_torch.FCD(canonize=False).get_predictions(strings)
    assert_close(network.activations(strings, "fcd_torch"), expected)


@pytest.mark.filterwarnings("ignore:Padding")
def test_activations_equal_fcd():
    model = fcd.load_ref_model()
    # A long string changes the padding of fcd's whole list, so each is alone there.
    lists = [["", *STRINGS], *(["CCl" * 100 + "N" * count] for count in (50, 51, 52, 53, 400))]
    expected = np.vstack([fcd.get_predictions(model, each, n_jobs=0) for each in lists])
    strings = [string for each in lists for string in each]
    assert_close(drop_in.get_predictions(drop_in.load_ref_model(), strings), expected)
    assert_close(drop_in.get_predictions(model, strings), expected)


def test_fcd_of_real_molecules(data):
    lines = (data / "molecules" / "jtvae_moses.txt").read_text().split()
    x, y = lines[1:701], lines[701:1401]
    assert drop_in.get_fcd(x, y) == pytest.approx(fcd.get_fcd(x, y), rel=1e-5)
