"""Every form of input gives the same molecules, and no sample is lost."""

import gzip
import io
import os
import signal
import subprocess
import sys
import time

import graphgauge as gg
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from graphgauge import InputError
from graphgauge.molecules import Molecules, chemistry, nearest_tanimoto, workers
from molecule_cases import ODD_SMILES, druglike
from rdkit import Chem, DataStructs
from rdkit.Chem import rdFingerprintGenerator

EXPECTED = ["CCO", None, None, "c1ccccc1", "CC(=O)[O-].[Na+]"]
GIVEN = ["OCC", "#C", "", "C1=CC=CC=C1", "[Na+].[O-]C(C)=O"]


def test_odd_molecules_are_kept_apart_or_counted_invalid_in_silence(capfd):
    found = dict(zip(ODD_SMILES, Molecules(ODD_SMILES)))
    invalid = [text for text, smiles in found.items() if smiles is None]
    assert invalid == ["", "None", "C1CC", "c1cccc1", "C(C)(C)(C)(C)C", "#C"]
    assert found["[H]OC([H])([H])[H]"] == found["CO"] == "CO"
    assert len(set(found.values())) == len(ODD_SMILES) - len(invalid)
    assert Molecules(["CCé", "CC\0C", "CC\nC", " CC\n"]).smiles == [None, None, None, "CC"]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "source",
    [
        GIVEN,
        iter(GIVEN),
        np.array(GIVEN),
        pd.Series(["OCC", np.nan, pd.NA, *GIVEN[3:]]),
        pd.DataFrame({"id": range(5), "SMILES": ["OCC", None, *GIVEN[2:]]}),
        pl.DataFrame({"id": range(5), "molecule": ["OCC", None, *GIVEN[2:]]}),
        [Chem.AddHs(Chem.MolFromSmiles("OCC")), None, Chem.Mol(), *GIVEN[3:]],
        Molecules(GIVEN),
    ],
    ids=lambda source: type(source).__name__,
)
def test_objects(source):
    assert Molecules(source).smiles == EXPECTED


def lines(form, header=""):
    return header + "".join(form.format(text, number) for number, text in enumerate(GIVEN))


@pytest.mark.parametrize(
    "text",
    [
        lines("{}\n"),
        lines("{}\n").rstrip(),
        lines("{}\r\n", "\ufeffSMILES\r\n") + "\r\n\r\n",
        lines("{}\r\r\n", "smiles\r\r\n"),
        lines("{}\n\n", "smiles\n\n"),
        lines("{}\n") + "Total: 5\n",
        lines("{1},{0},4.5\n", "id,smiles,weight\n,,g/mol\n") + ",,\nTotal,,22.5\nMean,,4.5\n",
        lines("{},4.5\n", "smiles,qed\n").replace("\n,4.5", "\n,"),
        lines("{}\r", "Generated SMILES\r"),
        lines("{}\n", "# made by a model\nSamples of the last epoch\n\nsmiles\n"),
        lines('"{}"\n', '"SMILES"\n'),
        lines("{}\n", "0\n"),
        lines("{}\n", "```text\n") + "```\n",
        lines("{}\n").replace("#C", "not a molecule"),
        lines("{1},{0}\n", ",0\n"),
        lines("{1},{0}\n"),
        lines("{}\tmol{}\n"),
        lines("{};0,5\n", "canonical_smiles;score\n"),
        lines('"{}\n",{}\n', "smiles,logP\n"),
        lines("{1}|C|{0}\n", "id|scaffold smiles|SMILES\n") + "id|scaffold smiles|SMILES\n||\n",
        lines("{} name\n", "SMILES Name\n").replace("\n name", "\nNone name"),
    ],
)
def test_text_files(tmp_path, text):
    (tmp_path / "a.txt").write_bytes(text.encode())
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(text.encode()))
    assert Molecules(tmp_path / "a.txt").smiles == EXPECTED
    assert Molecules(str(tmp_path / "a.csv.gz")).smiles == EXPECTED


@pytest.mark.parametrize("first", ["N=C=O", "N=1CC=1", "[[C", "None", "C(C", "%C", "Cl"])
def test_a_first_sample_is_no_header_and_no_other_format(tmp_path, first):
    (tmp_path / "a.smi").write_text(f"{first}\nCCO\n")
    assert Molecules(tmp_path / "a.smi").smiles == Molecules([first, "CCO"]).smiles


@pytest.mark.parametrize(
    ("text", "smiles"),
    [
        ("CCC |^1:1| radical\nCCO |$;;a$| ethanol\n", ["C[CH]C", "CCO"]),
        ("CCO 1,2-a\nCCN 2,3-b\nCCC c\n", ["CCO", "CCN", "CCC"]),
        ("smiles,qed\nC(C,failed\nCCO,0.4\n", [None, "CCO"]),
        ("smiles,qed\nNone,NA\nCCO,0.4\n", [None, "CCO"]),
        ("smiles,model\nC(,smiles_lstm\nCCO,smiles_lstm\nCN,SMILES\n", [None, "CCO", "CN"]),
        ("CCO,smiles_lstm\nCCN,smiles_lstm\n", ["CCO", "CCN"]),
        ("No,canonical_smiles\n1,CCO\n", ["CCO"]),
        ("name,smiles\na,CCN\ntotal,CCO\n", ["CCN", "CCO"]),
    ],
)
def test_names_extensions_and_failures_stay_with_their_samples(tmp_path, text, smiles):
    (tmp_path / "a.txt").write_text(text)
    assert Molecules(tmp_path / "a.txt").smiles == smiles


def test_what_is_passed_over_is_said(tmp_path):
    (tmp_path / "a.csv").write_text("smiles,weight\n,g/mol\nCCO,46\nTotal,46\n\n")
    assert Molecules(tmp_path / "a.csv").notes == (
        "Ignored the line 'g/mol'.",
        "Ignored the line 'Total 46'.",
        "Blank lines that were taken for no samples: 1.",
    )


def test_sdf_and_parquet(tmp_path):
    mols = [Chem.MolFromSmiles(text or "C(C)(C)(C)(C)C", sanitize=False) for text in EXPECTED]
    blocks = [Chem.MolToMolBlock(mol, kekulize=False) for mol in mols]
    blocks[2] = "\nbroken\n"
    (tmp_path / "a.sdf").write_text("".join(f"{block}> <id>\n1\n\n$$$$\n" for block in blocks))
    assert Molecules(tmp_path / "a.sdf").smiles == EXPECTED
    pd.DataFrame({"smiles": GIVEN}).to_parquet(tmp_path / "a.parquet")
    assert Molecules(tmp_path / "a.parquet").smiles == EXPECTED


@pytest.mark.parametrize(
    ("text", "column", "smiles"),
    [
        ("molecule\nCCO\n", "molecule", ["CCO"]),
        ("timeout\nCCO\n", 0, [None, "CCO"]),
        ("SMILES1,SMILES2\nCC,CO\n", "SMILES2", ["CO"]),
        ("CC,CO\nCN,CF\n", 1, ["CO", "CF"]),
        ("mol\nCCO\n", "mol", ["CCO"]),
        ("input_smiles,output\nCC,CO\n", "output", ["CO"]),
    ],
)
def test_an_unclear_file_asks_for_the_column(tmp_path, text, column, smiles):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=r"a\.csv.*column="):
        Molecules(tmp_path / "a.csv")
    assert Molecules(tmp_path / "a.csv", column=column).smiles == smiles


def test_bad_sources(tmp_path):
    (tmp_path / "empty").write_text("\n")
    (tmp_path / "dump").write_text("N=1\nX: \n0\nE: \n0\n")
    (tmp_path / "tokens").write_text("smiles\nC C O\nC ( Cl ) N\n")
    (tmp_path / "blocks").write_text(2 * Chem.MolToMolBlock(Chem.MolFromSmiles("CO")))
    (tmp_path / "spaced").write_text("name smiles\nethyl alcohol CCO\nx CCN\n")
    (tmp_path / "names").write_text("name,smiles\na,CCO\n1,2-b,CCN\nc,CCC\n")
    for source, message in [
        ("CCO", "in a list"),
        (tmp_path / "tokens", "remove the spaces"),
        (["c 1 c c c c c 1"], "remove the spaces"),
        (["[C][C][=Branch1][C][=O][O]"], "SELFIES"),
        (tmp_path / "names", "put quotes"),
        (tmp_path / "spaced", "put quotes"),
        (tmp_path / "blocks", "not parted"),
        ([str(tmp_path / "names")], "gg.Runs"),
        (io.StringIO("smiles\nCCO\n"), "or a path"),
        (tmp_path / "none", "No such file"),
        (tmp_path / "empty", "is empty"),
        (tmp_path / "dump", "from_graphs"),
        ([([0], [[0]])], "from_graphs"),
        ({"a": ["C"]}, "not a dict"),
        (Chem.MolFromSmiles("C"), "must be a list"),
    ]:
        with pytest.raises(InputError, match=message):
            Molecules(source)


def test_very_long_strings(monkeypatch):
    garbage = ["C(" * 50_000, "C#" * 50_000 + "C", "x" * 1_000_000]
    assert Molecules([*garbage, "C" * 2000]).smiles == [None, None, None, "C" * 2000]
    with pytest.raises(InputError, match="100,000 atoms, and the limit is 5,000"):
        Molecules(["C" * 100_000])
    with pytest.raises(InputError, match="the limit is 5,000"):
        Molecules([Chem.MolFromSmiles("C" * 30_000, sanitize=False)])
    # Releases of RDKit find from 28 to over 2,000 rings in it.
    monkeypatch.setattr(chemistry, "MOST_RINGS", 20)
    with pytest.raises(InputError, match="rings, and the limit"):
        Molecules(["C9" + "C1CCC(CC1)" * 11 + "C9"])


def test_repeats_are_parsed_once(monkeypatch):
    seen = []
    monkeypatch.setattr(chemistry, "canonical", lambda text: seen.append(text) or text)
    assert len(Molecules(["CC", "CO"] * 1000)) == 2000
    assert seen == ["CC", "CO"]


def test_processes_give_the_same(monkeypatch, at_each_thread_count):
    monkeypatch.setattr(workers, "_BRIEF", 0)
    monkeypatch.setattr(workers, "_CHUNK", 0.001)
    texts = druglike(60) + ODD_SMILES
    first, *others = at_each_thread_count(lambda: Molecules(texts).smiles)
    assert others == [first, first]


SCRIPT = """
import time
from graphgauge import set_num_threads
from graphgauge.molecules import workers
print("started", flush=True)
set_num_threads(2)
print(workers.each("", abs, [-1, -2, -3], 1), flush=True)
try:
    workers.each("", time.sleep, [600] * 4, 1)
except KeyboardInterrupt:
    print("stopped")
"""


def test_a_script_needs_no_main_guard_and_stops_on_ctrl_c(tmp_path):
    handler = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    (tmp_path / "script.py").write_text(handler + SCRIPT)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, tmp_path / "script.py"]
    with subprocess.Popen(command, start_new_session=True, **pipes) as process:
        assert [process.stdout.readline() for _ in "12"] == ["started\n", "[1, 2, 3]\n"]
        time.sleep(1)
        os.kill(process.pid, signal.SIGINT)
        assert process.communicate(timeout=60) == ("stopped\n", "")


def test_graphs_and_back():
    texts = ["c1ccccc1C=O", None, "CC#N", "O", "CC#N"]
    graphs = Molecules(texts).to_graphs()
    assert graphs.notes == ("Left out 1 invalid molecules.",)
    assert graphs == gg.GraphSet(Molecules(texts))
    nitrile = graphs.to_networkx()[1]
    assert list(nx.get_node_attributes(nitrile, "label").values()) == ["C", "C", "N"]
    assert list(nitrile.edges(data="label")) == [(0, 1, 1), (1, 2, 3)]
    assert Molecules.from_graphs(graphs).smiles == list(filter(None, Molecules(texts)))
    assert len(Molecules([None]).to_graphs()) == 0


def test_every_graph_figure_takes_molecules():
    a, b = (Molecules(druglike(30, seed)) for seed in (0, 1))
    report = gg.evaluate(a, b)
    assert report.to_flat_dict() == gg.evaluate(a.to_graphs(), b.to_graphs()).to_flat_dict()
    assert "node_labels" in report.scores


def test_the_graph_functions_point_here(tmp_path):
    texts, trees = druglike(5), gg.datasets.tree(5)
    (tmp_path / "a.smi").write_text("".join(f"{text} m{n}\n" for n, text in enumerate(texts)))
    for source in (texts, [None, *texts], [Chem.MolFromSmiles("C")], tmp_path / "a.smi"):
        for call in (gg.GraphSet, lambda source: gg.evaluate(trees, source)):
            with pytest.raises(InputError, match=r"molecules\.evaluate"):
                call(source)
    assert gg.read_graphs(tmp_path / "a.smi", source=0, target=1, header=False).num_edges == 5
    (tmp_path / "edges.txt").write_text("CS101 alice\nCS102 bob\nCS101 bob\n")
    assert gg.read_graphs(tmp_path / "edges.txt", header=False).num_edges == 3


@pytest.mark.parametrize(
    "text",
    [
        "C N\nN O\nCO B\n",
        "CCNC,TP53\nCCS,FOS\nCBS,EGFR\n",
        "COS JFK\nBOS LAX\nSFO ORD\n",
        "C11 x\nC22 y\nC33 z\n",
        "CCO,P12345\nc1ccccc1O,Q99999\nCC(=O)O,P12345\n",
    ],
)
def test_edges_whose_ids_are_spelled_like_smiles_are_edges(tmp_path, text):
    (tmp_path / "edges.txt").write_text(text)
    assert gg.read_graphs(tmp_path / "edges.txt", header=False).num_edges == 3


def test_a_padded_batch():
    nodes, mask = np.eye(2)[[[0, 1, 0], [1, 0, 0]]], [[1, 1, 0], [1, 0, 0]]
    edges = np.zeros((2, 3, 3), int)
    edges[0, 0, 1] = edges[0, 1, 0] = 2
    batch = gg.GraphSet.from_adjacency(edges, mask, node_labels=nodes, edge_labels=True)
    assert Molecules.from_graphs(batch, ["C", "O"]).smiles == ["C=O", "O"]
    for wrong in ([(nodes[0], np.eye(5)[edges[0]])], (nodes, edges)):
        with pytest.raises(InputError, match=r"argmax.*from_adjacency"):
            Molecules.from_graphs(wrong, ["C", "O"])


def test_atoms_and_bonds_are_checked():
    pair = [0, 1], [[0, 2], [2, 0]]
    for atoms in (["C", "O"], [6, 8], {0: "C", 1: "O"}, np.array([6, 8])):
        assert Molecules.from_graphs([pair], atoms).smiles == ["C=O"]
    for graphs, atoms, message in [
        ([pair], None, "atoms must list"),
        ([pair], "CO", "atoms must list"),
        ([pair], {"C", "O"}, "atoms must list"),
        ([pair], 2, "atoms must list"),
        ([pair], ["C"], "class 1"),
        ([pair], ["C", "Xx"], "'Xx' is neither"),
        ([([0, 1], [[0, 5], [5, 0]])], ["C", "O"], "class 5"),
        ([nx.path_graph(2)], ["C"], "a class for each node"),
    ]:
        with pytest.raises(InputError, match=message):
            Molecules.from_graphs(graphs, atoms)


def test_nearest_tanimoto_equals_rdkits():
    queries, references = Molecules(druglike(30) + ODD_SMILES), Molecules([None, *druglike(50, 1)])
    generator = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=1024)
    ours, theirs = (
        [generator.GetFingerprint(Chem.MolFromSmiles(text)) for text in side if text]
        for side in (queries, references)
    )
    expected = [max(DataStructs.BulkTanimotoSimilarity(row, theirs)) for row in ours]
    found = nearest_tanimoto(queries, references)
    assert found[queries.valid].tolist() == expected
    assert np.isnan(found[~queries.valid]).all()
    for kind in (bool, np.uint8, float):
        assert nearest_tanimoto(np.array(ours, kind), references).tolist() == expected
    for arguments, message in [
        (([[0, 2]], [[0, 1]]), "0 and 1"),
        (([[0, 1]], [[0, 1, 1]]), "2 bits"),
        ((["C"], [None]), "no valid molecule"),
    ]:
        with pytest.raises(InputError, match=message):
            nearest_tanimoto(*arguments)
