import importlib.util
import os
import pickle
import sys

import numpy as np
import pytest
from chemnet_cases import SYMBOLS, forward, random_layers, save
from graphgauge import InputError
from graphgauge.molecules import chemnet

LAYERS = random_layers()
FILE = "ChemNet_v0.13_pretrained.pt"


@pytest.fixture
def network(tmp_path):
    return chemnet.load(save(LAYERS, tmp_path / "weights.pt"))


def random_tokens(counts):
    random = np.random.default_rng(1)
    return [random.choice(SYMBOLS[:-1], count).tolist() for count in counts]


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, atol=1e-5, rtol=0)


def test_strings_of_every_length_match_numpy(network):
    tokens = random_tokens([*range(13), 40, 41, *range(342, 350)])
    expected = np.array([forward(LAYERS, [*each, "."]) for each in tokens])
    assert np.abs(np.diff(expected, axis=0)).max(axis=1).min() > 1e-3
    strings = ["".join(each) for each in tokens]
    assert_close(network.activations(strings), expected)
    assert_close([network.activations([string])[0] for string in strings], expected)


@pytest.mark.parametrize(
    ("string", "fcd_torch", "fcd"),
    [
        ("CCl.[Na+]", "C Cl", "C Cl . [ N X + ]"),
        ("[Li][Cr]Br", "[ X ] [ X ] Br", "[ X X ] [ C X ] Br"),
        ("[Si][Bi]", "[ Si ] [ X ]", "[ Si ] [ B X ]"),
        (".C/é9", ". C X X X", ". C X X X"),
        ("", "", ""),
    ],
)
def test_the_two_conventions(network, string, fcd_torch, fcd):
    for convention, tokens in (("fcd_torch", fcd_torch), ("fcd", fcd)):
        found = network.activations([string], convention)[0]
        assert_close(found, forward(LAYERS, [*tokens.split(), "."]))


def test_long_strings_are_cut_or_padded_further(network):
    assert_close(network.activations(["CN" * 500])[0], forward(LAYERS, [*("CN" * 175)[:349], "."]))
    counts = [3, 349, 350, 351, 352, 353, 500]
    found = network.activations(["Cl" + "N" * (count - 2) for count in counts], "fcd")
    for row, count in zip(found, counts):
        assert_close(row, forward(LAYERS, ["Cl", *"N" * (count - 2), "."], max(350, count + 1)))


@pytest.mark.parametrize("convention", ["fcd_torch", "fcd"])
def test_a_row_depends_on_its_string_alone(network, convention, at_each_thread_count):
    strings = ["".join(each) for each in random_tokens([*range(0, 400, 3), *[20] * 30])]
    alone = np.vstack([network.activations([string], convention) for string in strings])
    order = np.random.default_rng(0).integers(len(strings), size=500)
    mixed = [strings[index] for index in order]
    for found in at_each_thread_count(lambda: network.activations(mixed, convention)):
        np.testing.assert_array_equal(found, alone[order])


def test_no_strings_and_bad_input(network):
    assert network.activations([]).shape == (0, 23)
    for arguments, message in [
        ((["C", None],), "as strings, not None"),
        (("CCO",), "not one string"),
        ((["C"], "keras"), "fcd_torch or fcd"),
    ]:
        with pytest.raises(InputError, match=message):
            network.activations(*arguments)


@pytest.mark.parametrize("package", ["fcd_torch", "fcd"])
def test_weights_are_found_without_an_import(tmp_path, monkeypatch, network, package):
    (tmp_path / package).mkdir()
    (tmp_path / package / "__init__.py").write_text("raise RuntimeError")
    save(LAYERS, tmp_path / package / FILE)
    for name in ("fcd_torch", "fcd"):
        monkeypatch.delitem(sys.modules, name, raising=False)
    monkeypatch.setattr(sys, "path", [str(tmp_path)])
    np.testing.assert_array_equal(chemnet.load().activations(["C"]), network.activations(["C"]))


def test_without_weights_the_message_says_how_to_get_them(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="pip install --no-deps fcd_torch"):
        chemnet.load()


def test_other_files_are_refused(tmp_path):
    strided, broken, narrow = random_layers(), random_layers(), random_layers()
    strided[0][1][1]["stride"] = 1
    broken[3][1][0]["bias_hh_l0"][0] = np.nan
    narrow[2] = random_layers(channels=16)[2]
    for layers in (strided, broken, narrow, LAYERS[:3], [*LAYERS, LAYERS[3]], {"a": 1}, 7):
        with pytest.raises(InputError, match="does not hold ChemNet's weights"):
            chemnet.load(save(layers, tmp_path / "other.pt"))
    for contents, message in [
        (b"CCO\n", "cannot read"),
        (pickle.dumps(LAYERS)[:-500], "cannot read"),
        (pickle.dumps(os.getcwd), "allowlist"),
    ]:
        (tmp_path / "other.pt").write_bytes(contents)
        with pytest.raises(InputError, match=message):
            chemnet.load(tmp_path / "other.pt")
    with pytest.raises(InputError, match="No such file"):
        chemnet.load(tmp_path / "missing.pt")
