"""Saved references, and the command."""

import json
from pathlib import Path

import graphgauge as gg
import pytest
from chemnet_cases import random_layers, save
from graphgauge import InputError, molecules
from graphgauge.molecules import Molecules, chemistry, chemnet, stored
from graphgauge.molecules.protocols import PROTOCOLS
from molecule_cases import druglike, samples

#: `prepare(SMILES, protocol)` under moses and guacamol, without FCD. It is never made again.
FIXTURE = Path(__file__).parents[1] / "fixtures" / "version-1.molecules"
SMILES = ["OCC", None, "c1ccccc1Cc1ccncc1", "C[C@H](N)C(=O)O", "CCO", "CC(=O)[O-].[Na+]"]
GENERATED = ["CCN", "c1ccccc1Cc1ccncc1", "CC(N)C(=O)O"]
ATOMS = ["C", "N", "O", "F"]


@pytest.fixture
def weights(tmp_path):
    return save(random_layers(), tmp_path / "weights.pt")


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("of_graphs", [False, True])
def test_a_saved_reference_is_not_computed_again(
    tmp_path, monkeypatch, weights, protocol, of_graphs
):
    def reference():
        return Molecules.from_graphs(samples(60), ATOMS) if of_graphs else Molecules(druglike(30))

    def scores(reference):
        return molecules.evaluate(reference, generated, reference, protocol, weights=weights).scores

    generated = Molecules(GENERATED)
    expected = scores(reference())
    molecules.prepare(reference(), protocol, weights=weights).save(tmp_path / "a.molecules")
    for name in ("features", "canonical", "flat"):
        monkeypatch.setattr(chemistry, name, None)
    monkeypatch.setattr(chemnet.ChemNet, "activations", None)
    assert scores(Molecules(tmp_path / "a.molecules")) == pytest.approx(expected, nan_ok=True)


def test_other_weights_do_not_get_the_kept_outputs(tmp_path, weights):
    def fcd(reference, generated, weights):
        return molecules.evaluate(reference, generated, metrics="fcd", weights=weights).scores

    other = save(random_layers(channels=9), tmp_path / "other.pt")
    molecules.prepare(SMILES, metrics="fcd", weights=weights).save(tmp_path / "a.molecules")
    generated = Molecules(GENERATED)
    first = fcd(tmp_path / "a.molecules", generated, weights)
    assert fcd(tmp_path / "a.molecules", generated, other) == fcd(SMILES, GENERATED, other) != first


@pytest.mark.parametrize("release", ["2026.09.3", "another"])
def test_version_1_opens_and_another_release_starts_anew(monkeypatch, release):
    monkeypatch.setattr(stored, "rdkit_release", lambda: release)
    found = Molecules(FIXTURE)
    assert found.smiles == Molecules(SMILES).smiles
    if release == "another":
        assert not found._kept
        assert "saved with RDKit 2026.09.3" in found.notes[0]
    else:
        assert found._kept["weight"][0] == pytest.approx(46.069)
        assert found._views["flat"].smiles[2] == "CC(N)C(=O)O"
    keys = ["snn", "frag", "scaf", "logp", "qed", "weight", "novel"]
    ours, fresh = (molecules.evaluate(s, GENERATED, s, metrics=keys) for s in (found, SMILES))
    assert ours.scores == pytest.approx(fresh.scores)


def test_damaged_and_later_files_are_refused(tmp_path, monkeypatch):
    (tmp_path / "cut").write_bytes(FIXTURE.read_bytes()[:-200])
    gg.datasets.tree(2).save(tmp_path / "graphs")
    with monkeypatch.context() as later:
        later.setattr(stored, "VERSION", 2)
        Molecules(["C"]).save(tmp_path / "later")
    for name, message in {"cut": "truncated", "graphs": "from_graphs", "later": "upgrade"}.items():
        with pytest.raises(InputError, match=message):
            Molecules(tmp_path / name)


def test_the_command(cli, tmp_path, monkeypatch, weights):
    monkeypatch.chdir(tmp_path)
    sets = {"test.smi": druglike(20), "a.smi": druglike(20, 1), "b.smi": [*GENERATED, "None"]}
    for name, texts in sets.items():
        Path(name).write_text("\n".join(texts))
    saved = cli("molecules", "test.smi", "--save", "test.molecules", "--weights", weights)
    assert (saved.stdout, saved.stderr) == ("", "Saved 20 prepared molecules to test.molecules\n")
    words = [
        "test.molecules",
        "a.smi",
        "m=a.smi",
        "m=b.smi",
        "--train",
        "a.smi",
        "--weights",
        weights,
    ]
    printed = cli("molecules", *words, "--format", "json", "--html", "page.html").stdout
    reports = json.loads(printed)["reports"]
    expected = molecules.evaluate("test.smi", "b.smi", "a.smi", weights=weights).scores
    assert list(reports) == ["a", "m (1)", "m (2)"]
    assert reports["m (2)"]["scores"] == pytest.approx(expected)
    assert "<img" in Path("page.html").read_text("utf-8")

    gg.GraphSet(samples(50)).save("model.graphs")
    words = ["test.molecules", "model.graphs", "a.smi", "--protocol", "digress"]
    assert "Relaxed valid" in cli("molecules", *words, "--atoms", "C,N,O,F").stdout
    for wrong, message in [
        (words, "--atoms"),
        (["test.smi"], "--save"),
        (["test.smi", "--save", "test.smi"], "already uses"),
        (["test.smi", "a.smi", "--html", "a.smi"], "already uses"),
    ]:
        result = cli("molecules", *wrong)
        assert (result.exit_code, message in result.stderr) == (2, True)
    assert "graphgauge molecules" in cli("evaluate", "test.smi", "a.smi").stderr
