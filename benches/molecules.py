"""The molecule figures beside their peers, for 25,000 samples against MOSES's sets.

GRAPHGAUGE_DATA names the public data sets, and GRAPHGAUGE_ORIGINALS the folder that
tests/molecule_originals.py describes. Prepared references are kept in GRAPHGAUGE_CACHE.
"""

from __future__ import annotations

import os
import sys
import tempfile
from pathlib import Path

import graphgauge as gg
from graphgauge import molecules
from harness import case, duration, main, row, timed, verdict

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import molecule_originals as originals

CACHE = Path(os.environ.get("GRAPHGAUGE_CACHE", tempfile.gettempdir()))


def samples():
    path = Path(os.environ.get("GRAPHGAUGE_DATA", "data"), "molecules", "jtvae_moses.txt")
    return path.read_text().split()[1:25_001]


def once(work, ours, peer_name, peer, target):
    """Print a row from one run of each, since these take minutes, and return both results."""
    (our_time, found), (peer_time, expected) = (timed(call, 0, 1) for call in (ours, peer))
    ratio = peer_time / our_time
    goal = f"{target}× {verdict(ratio >= target)}"
    row(work, duration(our_time), peer_name, duration(peer_time), f"{ratio:.1f}×", goal)
    return found, expected


@case
def filters():
    from graphgauge.molecules.filters import passes
    from rdkit import Chem

    mols = list(map(Chem.MolFromSmiles, samples()))
    theirs = originals.moses().metrics.mol_passes_filters
    found, expected = once(
        "MOSES's filters, 25,000 molecules, one thread",
        lambda: list(map(passes, mols)),
        "MOSES, every pattern",
        lambda: list(map(theirs, mols)),
        5,
    )
    assert found == expected


def saved(split, metrics=None):
    path = CACHE / f"moses_{split}.molecules"
    if not path.exists():
        source = originals.FOLDER / "moses" / "dataset" / "data" / f"{split}.csv.gz"
        molecules.prepare(source, metrics=metrics).save(path)
    return path


@case
def moses_table():
    against = ["fcd", "snn", "frag", "scaf"]
    test, scaffolds, train = (
        saved("test"),
        saved("test_scaffolds", against),
        saved("train", "novel"),
    )
    generated, moses = samples(), originals.moses()
    found, expected = once(
        "the whole MOSES table, 25,000 molecules, from saved references",
        lambda: molecules.evaluate(test, generated, train, scaffolds=scaffolds).scores,
        "MOSES, from its saved statistics",
        lambda: moses.get_all_metrics(generated, n_jobs=gg.get_num_threads()),
        3,
    )
    names = {"int_div": "IntDiv", "int_div2": "IntDiv2", "filters": "Filters", "novel": "Novelty"}
    for name in ("FCD", "SNN", "Frag", "Scaf"):
        names.update({name.lower(): f"{name}/Test", f"{name.lower()}_sf": f"{name}/TestSF"})
    # MOSES takes a training molecule for novel if today's RDKit spells it differently.
    tolerances = {"fcd": 1e-4, "fcd_sf": 1e-4, "novel": 1e-4}
    for key, name in names.items():
        assert abs(found[key] - expected[name]) < tolerances.get(key, 1e-6), name


if __name__ == "__main__":
    main()
