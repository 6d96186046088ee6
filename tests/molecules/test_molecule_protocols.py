"""Each protocol's figures beside plain RDKit and SciPy, and the tables that show them."""

import gzip
import hashlib
import json
import math
import pickle
from collections import Counter
from types import SimpleNamespace

import graphgauge as gg
import numpy as np
import pytest
from chemnet_cases import random_layers, save
from graphgauge import InputError, molecules
from graphgauge.compat.moses import get_all_metrics
from graphgauge.compat.rdkit_functions import compute_molecular_metrics
from graphgauge.molecules import Molecules, chemistry, chemnet, filters, guacamol
from graphgauge.molecules.protocols import PROTOCOLS
from graphgauge.scores import frechet
from molecule_cases import ODD_SMILES, druglike, samples
from rdkit import Chem, DataStructs
from rdkit.Chem import QED, Descriptors, rdFingerprintGenerator
from rdkit.Chem.Scaffolds import MurckoScaffold
from scipy.spatial.distance import cosine
from scipy.stats import wasserstein_distance

REFERENCE, TRAIN = druglike(80, 1), druglike(40)
GENERATED = [*druglike(60), *ODD_SMILES, *druglike(10)]
ATOMS = ["C", "N", "O", "F"]


@pytest.fixture(autouse=True)
def weights(tmp_path, monkeypatch):
    path = save(random_layers(), tmp_path / "weights.pt")
    monkeypatch.setattr(chemnet, "_installed", lambda: path)
    return path


def mols_of(texts):
    return [Chem.MolFromSmiles(text) for text in Molecules(texts) if text]


def similarities(first, second):
    generator = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=1024)
    rows, columns = (list(map(generator.GetFingerprint, side)) for side in (first, second))
    return np.array([DataStructs.BulkTanimotoSimilarity(row, columns) for row in rows])


def cosine_of(pieces, first, second):
    counts = [Counter(piece for mol in side for piece in pieces(mol)) for side in (first, second)]
    return 1 - cosine(*([side[key] for key in counts[0] + counts[1]] for side in counts))


def fragments(mol):
    return Chem.MolToSmiles(Chem.FragmentOnBRICSBonds(mol)).split(".")


def scaffolds(mol):
    scaffold = MurckoScaffold.GetScaffoldForMol(mol)
    return [Chem.MolToSmiles(scaffold)] if scaffold.GetRingInfo().NumRings() > 1 else []


def test_moses_equals_brute_force(monkeypatch):
    monkeypatch.setattr(frechet, "_DENSE_ROWS", 7)
    ours, theirs = mols_of(GENERATED), mols_of(REFERENCE)
    texts = list(map(Chem.MolToSmiles, ours))
    outputs = (chemnet.load().activations(map(Chem.MolToSmiles, side)) for side in (ours, theirs))
    expected = {
        "valid": len(ours) / len(GENERATED),
        "unique@1000": len(set(texts)) / len(texts),
        "novel": len(set(texts) - set(Molecules(TRAIN))) / len(set(texts)),
        "fcd": gg.frechet_distance(*outputs),
        "snn": similarities(ours, theirs).max(axis=1).mean(),
        "frag": cosine_of(fragments, ours, theirs),
        "scaf": cosine_of(scaffolds, ours, theirs),
        "int_div": 1 - similarities(ours, ours).mean(),
        "int_div2": 1 - np.sqrt((similarities(ours, ours) ** 2).mean(axis=1)).mean(),
    }
    properties = {"logp": Descriptors.MolLogP, "qed": QED.qed, "weight": Descriptors.MolWt}
    for key, of in properties.items():
        expected[key] = wasserstein_distance(list(map(of, ours)), list(map(of, theirs)))
    scores = molecules.evaluate(REFERENCE, GENERATED, TRAIN, scaffolds=REFERENCE[:30]).scores
    assert {key: scores[key] for key in expected} == pytest.approx(expected, rel=1e-8)
    assert scores["snn_sf"] == pytest.approx(similarities(ours, theirs[:30]).max(axis=1).mean())
    assert list(scores) == list(PROTOCOLS["moses"].columns)
    assert all(type(score) is float for score in scores.values())

    train = list(filter(None, Molecules(TRAIN)))
    named = get_all_metrics(
        GENERATED, 5, test=REFERENCE, test_scaffolds=REFERENCE[:30], train=train
    )
    assert (named["SNN/TestSF"], named["Novelty"]) == (scores["snn_sf"], scores["novel"])
    assert (named["SA"], named["unique@5"]) == (scores["sa"], len(set(texts[:5])) / 5)


def test_the_drop_in_reads_the_files_of_molsets_without_importing_it(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="--no-deps molsets"):
        get_all_metrics(GENERATED)
    folder, mols = tmp_path / "moses" / "dataset" / "data", mols_of(REFERENCE)
    folder.mkdir(parents=True)
    (tmp_path / "moses" / "__init__.py").write_text("raise ImportError")
    outputs = chemnet.load().activations(map(Chem.MolToSmiles, mols))
    generator = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=1024)
    statistics = {
        "FCD": {"mu": outputs.mean(axis=0), "sigma": np.cov(outputs.T)},
        "SNN": {"fps": np.array(list(map(generator.GetFingerprintAsNumPy, mols)))},
        "Frag": {"frag": Counter(piece for mol in mols for piece in fragments(mol))},
        "Scaf": {"scaf": Counter(piece for mol in mols for piece in scaffolds(mol))},
    }
    for name in ("logP", "SA", "QED", "weight"):
        statistics[name] = {"values": list(map(chemistry.FEATURES[name.lower()], mols))}
    for split in ("test", "test_scaffolds"):
        np.savez_compressed(folder / f"{split}_stats.npz", stats=statistics)
    train = list(filter(None, Molecules(TRAIN)))
    (folder / "train.csv.gz").write_bytes(gzip.compress("\n".join(["SMILES", *train]).encode()))
    monkeypatch.syspath_prepend(tmp_path)
    expected = get_all_metrics(GENERATED, test=REFERENCE, test_scaffolds=REFERENCE, train=train)
    assert get_all_metrics(GENERATED) == pytest.approx(expected, abs=1e-6)
    of_path = get_all_metrics(GENERATED, train=str(folder / "train.csv.gz"))
    assert of_path["Novelty"] == expected["Novelty"] < 1


def test_unique_counts_the_first_valid_molecules():
    generated = [None] * 500 + ["C"] * 999 + ["N", "O"]
    scores = molecules.evaluate(None, generated, metrics=["unique@1000", "unique@10000"]).scores
    assert scores == {"unique@1000": 2 / 1000, "unique@10000": 3 / 1001}


@pytest.mark.parametrize(
    ("smiles", "passes"),
    [
        ("CC(=O)Nc1ccc(O)cc1", True),
        ("C1CCCCCC1", True),
        ("C1CCCCCCC1", False),
        ("CC(=O)[O-].[Na+]", False),
        ("CI", False),
        ("CC=O", False),
        ("CCCl", False),
        ("FC(F)(F)CC(F)(F)F", True),
        ("FC(F)(F)C(F)C(F)(F)F", False),
        ("O=C1C=CC(=O)C=C1", False),
        # RDKit's own pattern has since been narrowed, and would let it pass.
        ("CN(C)c1ccc(CNC)cc1", False),
    ],
)
def test_filters(smiles, passes):
    assert filters.passes(Chem.MolFromSmiles(smiles)) == passes


def test_the_patterns_are_those_of_moses_whatever_rdkit_ships():
    shapes = sorted((p.GetNumAtoms(), p.GetNumBonds()) for p in filters.patterns())
    assert len(shapes) == 502
    assert hashlib.sha256(repr(shapes).encode()).hexdigest()[:12] == "fe8f604a943f"


def test_the_screen_keeps_every_pattern_that_matches():
    """Most patterns, read as SMILES, give a molecule that they match."""
    written = (Chem.MolToSmiles(Chem.RemoveHs(p, sanitize=False)) for p in filters.patterns())
    mols = mols_of([*(text.replace("*", "C") for text in written), *GENERATED[:30]])
    matched = set()
    for mol in mols:
        with_hydrogens = Chem.AddHs(mol)
        matches = set(filter(with_hydrogens.HasSubstructMatch, filters.patterns()))
        assert matches <= set(filters.candidates(mol))
        matched |= matches
    assert len(matched) > 150


def test_guacamol_draws_as_from_a_model(monkeypatch):
    monkeypatch.setattr(guacamol, "SIZE", 4)

    def scores(generated):
        keys = ["valid", "unique", "novel"]
        return list(
            molecules.evaluate(["OC(C)F"], generated, None, "guacamol", keys).scores.values()
        )

    mirrored = ["C[C@H](O)F", "C[C@@H](O)F"]
    assert scores([None, *mirrored, "C", "C", "N", "O"]) == [3 / 4, 2 / 4, 2 / 4]
    # Ten draws gave one molecule, which costs novelty, but a list that ends costs nothing.
    assert scores(["C"] * 10 + ["N"]) == [1, 1 / 4, 1 / 4]
    assert scores(["C"] * 3) == [1, 1 / 3, 1]


def test_guacamol_scores_fall_from_one():
    same, other = (
        molecules.evaluate(REFERENCE, each, protocol="guacamol").scores
        for each in (REFERENCE, GENERATED)
    )
    assert (same["kl_score"], same["fcd_score"], same["novel"]) == pytest.approx((1, 1, 0))
    assert 0 < other["kl_score"] < 0.9
    outputs = (
        chemnet.load().activations(filter(None, Molecules(s)), "fcd")
        for s in (REFERENCE, GENERATED)
    )
    assert -5 * math.log(other["fcd_score"]) == pytest.approx(gg.frechet_distance(*outputs))


def pair(symbols, *bonds, atoms=ATOMS):
    matrix = np.zeros((len(symbols), len(symbols)), int)
    for first, second, kind in bonds:
        matrix[first, second] = matrix[second, first] = kind
    return [np.array([atoms.index(symbol) for symbol in symbols], int), matrix]


GRAPHS = [
    pair("CCOF", (0, 1, 1), (1, 2, 1)),  # ethanol beside HF
    pair("OCC", (0, 1, 1), (1, 2, 1)),
    pair("NCCCC", *((0, other, 1) for other in range(1, 5))),  # needs a charge
    pair("CFC", (0, 1, 2), (0, 2, 1)),  # needs a lower bond
    pair("CCCCC", *((at, (at + 1) % 5, 4) for at in range(5))),  # can't be aromatic
    pair(""),
]


def test_digress_and_gdss_on_graphs():
    found = Molecules.from_graphs(GRAPHS, ATOMS)
    assert found.smiles == ["CCO", "CCO", None, None, None, None]
    scores = molecules.evaluate(None, found, ["OCC"], "digress").scores
    assert scores == {"valid": 2 / 6, "relaxed_valid": 3 / 6, "unique": 2 / 3, "novel": 1 / 2}
    corrected = ["CCO", "CCO", "C[N+](C)(C)C", "CCF"]
    scores = molecules.evaluate(corrected, found, ["OCC"], "gdss").scores
    expected = {"valid": 3 / 6, "unique": 3 / 4, "novel": 2 / 3, "nspdk": 0, "fcd": 0}
    assert scores == pytest.approx(expected, abs=1e-12)

    info = SimpleNamespace(atom_decoder=ATOMS, remove_h=True)
    stability, (shares, unique, counts, _), smiles = compute_molecular_metrics(
        GRAPHS, ["CCO"], info
    )
    assert (shares, unique) == ([2 / 6, 3 / 6, 2 / 3, 1 / 2], ["CCO", "C[N+](C)(C)C"])
    assert (smiles, counts["nc_max"], stability["mol_stable"]) == (found.smiles, 2, -1)


def test_a_graph_of_a_chiral_training_molecule_is_not_novel_to_digress():
    found = Molecules.from_graphs([pair("CCOF", (0, 1, 1), (1, 2, 1), (1, 3, 1))], ATOMS)
    assert molecules.evaluate(None, found, ["C[C@H](O)F"], "digress").scores["novel"] == 0


def test_smiles_stand_for_one_fragment_and_aromatic_bonds_are_single_to_nspdk():
    generated = ["CCCC.[Na+]", "CCCC", None]
    assert molecules.evaluate(None, generated, protocol="digress").scores["unique"] == 1 / 2
    assert molecules.evaluate(None, generated, protocol="gdss").scores["unique"] == 1
    report = molecules.evaluate(["c1ccccc1"], ["C1CCCCC1"], protocol="gdss", metrics="nspdk")
    assert report.scores["nspdk"] == pytest.approx(0, abs=1e-12)


def test_explicit_hydrogens():
    atoms = ["H", "O"]
    water, radical = (
        pair("OHH", (0, 1, 1), (0, 2, 1), atoms=atoms),
        pair("OH", (0, 1, 1), atoms=atoms),
    )
    scores = molecules.evaluate(
        None, Molecules.from_graphs([water, radical], atoms), ["O"], "digress"
    ).scores
    assert (scores["unique"], scores["novel"]) == (1, 0)
    assert (scores["atom_stable"], scores["mol_stable"], scores["valid"]) == (4 / 5, 1 / 2, 1)


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize(
    "generated",
    [
        [None, "C("],
        ["C"],
        Molecules.from_graphs([pair("")], ATOMS),
        Molecules.from_graphs(samples(150), ATOMS),
    ],
    ids=["none valid", "one", "no atoms", "poor graphs"],
)
def test_poor_models_get_a_table(protocol, generated, capfd):
    report = molecules.evaluate(REFERENCE[:20], generated, TRAIN, protocol)
    if not Molecules(generated).valid.any():
        assert report.scores["valid"] == 0
        assert math.isnan(report.scores["novel"])
        assert "Too few molecules" in str(report)
    assert "nan" not in str(report)
    assert all(map(math.isfinite, report.to_flat_dict().values()))
    json.dumps(report.to_dict(), allow_nan=False)
    assert capfd.readouterr() == ("", "")


def test_only_what_is_asked_is_computed_and_what_is_missing_is_said(monkeypatch, weights):
    monkeypatch.undo()
    monkeypatch.setattr(chemnet.importlib.util, "find_spec", lambda name: None)
    reference = Molecules(REFERENCE[:9])
    assert list(molecules.evaluate(reference, TRAIN, metrics=["snn"]).scores) == ["snn"]
    assert list(reference._kept) == ["morgan1024"]
    report = molecules.evaluate(reference, TRAIN)
    assert {"fcd", "novel"}.isdisjoint(report.scores)
    assert "pip install --no-deps fcd_torch" in " ".join(report.notes)
    assert "For Novel, give the training set" in " ".join(report.notes)
    assert "fcd" in molecules.evaluate(reference, TRAIN, weights=weights).scores
    with pytest.warns(UserWarning, match="FCD was not prepared"):
        molecules.prepare(reference)
    for options, message in [
        ({"metrics": ["fcd"]}, "fcd_torch"),
        ({"metrics": ["novel"]}, "training set"),
        ({"metrics": ["nspdk"]}, "must be one of valid"),
        ({"metrics": []}, "must name some"),
        ({"weights": "none.pt"}, "none.pt"),
        ({"protocol": "zinc"}, "must be one of moses"),
        ({"protocol": "gdss", "scaffolds": TRAIN}, "only the protocol moses"),
        ({"train": ["?"]}, "train has no valid molecule"),
    ]:
        with pytest.raises(InputError, match=message):
            molecules.evaluate(reference, TRAIN, **options)
    with pytest.raises(InputError, match="is empty"):
        molecules.evaluate(reference, [])


def test_models_and_runs_make_one_table(tmp_path):
    models = {"a_1": gg.Runs([["C", "N"], ["C", None]]), "<b>": ["CCO", "CCO", None, None]}
    reports = molecules.evaluate(REFERENCE[:9], models, None, "digress", ["valid", "unique"])
    assert list(reports) == ["a_1 (1)", "a_1 (2)", "<b>"]
    assert reports.to_flat_dict()["a_1/valid/std"] == pytest.approx(0.5**1.5)
    for percent in (False, True):
        latex = reports.render("latex", digits=1, percent=percent)
        assert r"Model & Valid (\%) $\uparrow$ & Unique (\%) $\uparrow$" in latex
        assert r"a\_1 & \textbf{75.0 $\pm$ 35.4} & \textbf{100.0 $\pm$ 0.0}" in latex
    assert "Unique (%)" not in reports.render(columns=["valid"])
    assert pickle.loads(pickle.dumps(reports)).to_frame().equals(reports.to_frame())

    reports = molecules.evaluate(REFERENCE[:9], {**models, "none": [None]}, metrics=["snn"])
    reports.save_html(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert page.count("<img") == 2
    assert "&lt;b&gt;" in page
    drawn = [axes for axes in reports.plot_molecules(3).axes if axes.images]
    assert len(drawn) == 3 + 2 + 2


def test_plots_are_quiet_and_a_stray_does_not_set_their_range(capfd):
    report = molecules.evaluate(None, ["[H+]", "C" * 300, *REFERENCE[:9]], metrics="valid")
    report.plot_molecules(11)
    assert report.plot_properties().axes[3].get_xlim()[1] < 1500
    assert capfd.readouterr() == ("", "")


def test_the_samples_of_digress(data):
    expected = json.loads((data / "expected-more.json").read_text())["digress_qm9"]
    found = Molecules.from_graphs(data / expected["generated"], expected["atoms"])
    lines = (data / "molecules" / expected["smiles"]).read_text().split()
    assert list(map(str, found)) == lines
    scores = molecules.evaluate(None, found, protocol="digress").scores
    assert scores == pytest.approx({key: expected[key] for key in scores}, abs=1e-7)
    assert len(scores) == 3
