"""The parts of the manual that need Lightning or another project's checkout."""

import csv
import os
import subprocess
import sys

import pytest
from manual import ROOT, diffs
from molecule_originals import FOLDER


@pytest.mark.parametrize(
    ("project", "commit", "diff"), [pytest.param(*found, id=found[0]) for found in diffs()]
)
def test_a_diff_applies_at_its_commit(project, commit, diff, tmp_path):
    checkouts = [path for path in FOLDER.glob("*") if path.name.lower() == project.lower()]
    if not checkouts:
        pytest.skip(f"GRAPHGAUGE_ORIGINALS has no checkout of {project}")
    git = ["git", "-C", checkouts[0]]
    # An index of our own leaves the checkout as it is.
    apart = {**os.environ, "GIT_INDEX_FILE": str(tmp_path / "index")}
    subprocess.run([*git, "read-tree", commit], env=apart, check=True)
    apply = [*git, "apply", "--cached", "--check", "--unidiff-zero"]
    subprocess.run(apply, input=diff, text=True, env=apart, check=True)


@pytest.mark.parametrize("processes", [1, 2])
def test_the_lightning_example_keeps_its_best_checkpoint(processes, tmp_path):
    loopback = {
        "MASTER_ADDR": "127.0.0.1",
        "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
    }
    command = [sys.executable, ROOT / "examples" / "lightning_loop.py", str(processes)]
    printed = subprocess.check_output(
        command, cwd=tmp_path, env=os.environ | loopback, encoding="utf-8", timeout=600
    )
    # With two processes, each draws half of the samples.
    assert printed.count("{'reference': 64, 'generated': 64}") == 4
    (log,) = tmp_path.rglob("metrics.csv")
    epochs = list(csv.DictReader(log.read_text().splitlines()))
    scores, mmds = (
        [float(epoch[name]) for epoch in epochs] for name in ("val/classifier", "val/degree")
    )
    assert scores[-1] < scores[0] / 2 and mmds[-1] < mmds[0] / 2
    (kept,) = tmp_path.rglob("*.ckpt")
    assert kept.name.startswith(f"epoch={scores.index(min(scores))}-") and kept.name in printed
