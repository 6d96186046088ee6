"""The molecule tables beside the code of MOSES, GuacaMol, DiGress and GDSS."""

from types import SimpleNamespace

import molecule_originals as originals
import numpy as np
import pytest
import torch
from graphgauge import molecules
from graphgauge.compat.moses import get_all_metrics
from graphgauge.compat.rdkit_functions import compute_molecular_metrics
from graphgauge.molecules import Molecules, filters, guacamol
from molecule_cases import ODD_SMILES, druglike, samples
from rdkit import Chem

pytestmark = pytest.mark.skipif(
    not originals.FOLDER.is_dir(), reason="GRAPHGAUGE_ORIGINALS does not name the originals"
)
ATOMS = ["C", "N", "O", "F", "P", "S", "Cl", "Br", "I"]


def of_digress(name):
    """Real samples, with None for the invalid ones."""
    return (originals.FOLDER / "DiGress" / "generated_samples" / name).read_text().split()


def canonical(texts):
    return list(filter(None, Molecules(texts)))


def test_moses():
    moses, real = originals.moses(), of_digress("generated_smiles_moses.txt")
    varied = of_digress("digress_guacamol_smiles.txt")
    gen = [*real[:300], *ODD_SMILES, *varied[:150], *real[:30]]
    test, split = canonical(real[300:700]), canonical([*varied[150:400], *ODD_SMILES])
    sets = {"test": test, "test_scaffolds": split, "train": canonical(real[:100])}
    ptest, psplit = map(moses.metrics.compute_intermediate_statistics, (test, split))
    known = {"ptest": ptest, "ptest_scaffolds": psplit}
    expected = moses.get_all_metrics(gen, [100, 1000], **sets, **known)
    for given in ({}, known):
        found = get_all_metrics(gen, [100, 1000], **sets, **given)
        assert list(found) == list(expected)
        for key, value in expected.items():
            assert found[key] == pytest.approx(value, abs=1e-4 if "FCD" in key else 1e-6), key


def test_the_filters_pass_the_same_molecules():
    passes = originals.moses().metrics.mol_passes_filters
    texts = canonical(of_digress("digress_guacamol_smiles.txt")[:2000] + druglike(300))
    assert [
        text for text in texts if filters.passes(Chem.MolFromSmiles(text)) != passes(text)
    ] == []


class Listed:
    """A model that gives the samples of a list."""

    def __init__(self, texts):
        self.texts = iter(texts)

    def generate(self, number_samples):
        return [next(self.texts) for _ in range(number_samples)]


@pytest.mark.parametrize("collapsed", [False, True])
def test_guacamol(monkeypatch, collapsed):
    import fcd

    size = 300
    monkeypatch.setattr(guacamol, "SIZE", size)
    real = of_digress("digress_guacamol_smiles.txt")
    # There, one long string would lengthen the padding of all, and an empty one is a molecule.
    odd = [text for text in ODD_SMILES if 0 < len(text) < 350]
    train = canonical([*real[3000:3500], *real[:40], *druglike(100, 1)])
    gen = [*odd, *druglike(60), *real[:20], *(real[:100] * 10 if collapsed else real[:1000])]
    benchmarks = originals.guacamol("distribution_learning_benchmark")
    frechet = originals.guacamol("frechet_benchmark").FrechetBenchmark(train, sample_size=size)
    # It asks fcd for the Keras file, which that package has since turned into torch's.
    frechet._load_chemnet = fcd.load_ref_model
    suite = {
        "valid": benchmarks.ValidityBenchmark(size),
        "unique": benchmarks.UniquenessBenchmark(size),
        "novel": benchmarks.NoveltyBenchmark(size, train),
        "kl_score": benchmarks.KLDivBenchmark(size, train),
        "fcd_score": frechet,
    }
    expected = {key: each.assess_model(Listed(gen)).score for key, each in suite.items()}
    found = molecules.evaluate(train, gen, protocol="guacamol").scores
    assert found.pop("fcd_score") == pytest.approx(expected.pop("fcd_score"), rel=1e-4)
    assert found == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("atoms", [ATOMS[:4], ATOMS, ["C", "H", "N", "O", "H", "S"]])
def test_digress(atoms):
    theirs = originals.digress()
    info = SimpleNamespace(atom_decoder=atoms, remove_h="H" not in atoms)

    def can_judge(pair):
        """DiGress stops at a message of RDKit's that names no valence."""
        try:
            return theirs.build_molecule_with_partial_charges(*pair, atoms)
        except AssertionError:
            return False

    pairs = [list(map(torch.tensor, pair)) for pair in samples(2000, len(atoms), len(atoms))]
    pairs = list(filter(can_judge, pairs))
    assert len(pairs) > 1500
    train = theirs.BasicMolecularMetrics(info).compute_relaxed_validity(pairs[:200])[0]
    stability, (shares, unique, counts, smiles), _ = theirs.compute_molecular_metrics(
        pairs, train, info
    )
    found = compute_molecular_metrics(pairs, train, info)
    assert found[0] == pytest.approx(stability)
    assert found[2] == smiles
    assert (found[1][0], set(found[1][1]), found[1][2]) == (shares, set(unique), counts)

    expected = dict(zip(["valid", "relaxed_valid", "unique", "novel"], shares))
    if "H" in atoms:
        expected.update(atom_stable=stability["atm_stable"], mol_stable=stability["mol_stable"])
    report = molecules.evaluate(None, Molecules.from_graphs(pairs, atoms), train, "digress")
    if "H" in atoms:
        # To DiGress, a training molecule is novel if one of its hydrogens is left implicit.
        assert report.scores.pop("novel") < expected.pop("novel")
    assert report.scores == pytest.approx(expected)


def test_gdss():
    theirs, moses = originals.gdss("utils", "mol_utils"), originals.moses()
    pairs = samples(1200, kinds=len(ATOMS), bonds=(1, 1, 2, 3))
    hot = torch.nn.functional.one_hot

    def gen_mol(atoms, bonds):
        adjacency = hot(torch.tensor((bonds - 1) % 4), 4).permute(2, 0, 1)
        return theirs.gen_mol(hot(torch.tensor(atoms), 10)[None], adjacency[None], "ZINC250k")

    # GDSS leaves out of its total a sample whose SMILES don't parse, even if it counted as valid.
    pairs = [pair for pair in pairs if gen_mol(*pair)[0]]
    assert len(pairs) > 1190
    mols, intact = zip(*((mol, count) for (mol,), count in (gen_mol(*pair) for pair in pairs)))
    smiles = theirs.mols_to_smiles(mols)
    test, train = canonical(druglike(150)), smiles[:100]
    graphs = map(theirs.mols_to_nx, (theirs.smiles_to_mols(test), mols))
    nspdk = originals.gdss("evaluation", "mmd").compute_nspdk_mmd(*graphs, "nspdk")

    found = molecules.evaluate(test, Molecules.from_graphs(pairs, ATOMS), train, "gdss").scores
    assert found["valid"] == np.mean(intact)
    assert found["unique"] == moses.metrics.fraction_unique(smiles)
    assert found["novel"] == moses.metrics.metrics.novelty(smiles, train)
    assert found["fcd"] == pytest.approx(moses.metrics.FCDMetric()(test, smiles), rel=1e-4)
    # EDeN hashes its features into 65,536 columns, differently in each process.
    assert found["nspdk"] == pytest.approx(nspdk, rel=0.02)
