import csv
import errno
import json
import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from graphgauge import InputError, links
from hypothesis import given, settings
from hypothesis import strategies as st
from link_cases import ARRAYS, KINDS, random_network, ring

FIXTURE = Path(__file__).parents[1] / "fixtures" / "split-v1"
AWKWARD = [
    "=x",
    "<script>",
    "007",
    "7",
    "NA",
    "",
    " a ",
    'q"',
    "a,b",
    "a\nb",
    "#c",
    "\ufeffd",
    "source",
]


def in_ids(split):
    return {name: split.network.ids_of(getattr(split, name)).tolist() for name in ARRAYS}


def assert_round_trip(split, folder):
    split.save(folder)
    loaded = links.load_split(folder)
    assert loaded.to_dict() == split.to_dict() and in_ids(loaded) == in_ids(split)
    assert repr(loaded.network) == repr(split.network)
    np.testing.assert_array_equal(loaded.network.edges, split.network.edges)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("negatives", [None, "uniform", "corrupt"])
def test_round_trip(tmp_path, kind, negatives):
    assert_round_trip(
        links.split(random_network(kind, 30, 0.05), val=0, negatives=negatives), tmp_path / "a/b"
    )


@settings(max_examples=15)
@given(
    st.lists(st.sampled_from(AWKWARD) | st.text(max_size=3), min_size=8, max_size=8, unique=True)
)
def test_any_text_ids_stay_exact(tmp_path_factory, labels):
    assert_round_trip(
        links.split(links.Network(ring(7), labels=labels), 2, 1), tmp_path_factory.mktemp("ids")
    )


def test_sides_with_different_ids(tmp_path):
    labels = [30, -1, 20], ["5", "6", "7"]
    assert_round_trip(
        links.split(links.Network(ring(3), (3, 3), labels=labels), 1, 1), tmp_path / "out"
    )


def test_any_tool_can_read_the_files(tmp_path):
    split = links.split(links.Network(ring(len(AWKWARD)), labels=AWKWARD))
    split.save(tmp_path)
    with open(tmp_path / "train.csv", newline="", encoding="utf-8") as file:
        assert list(csv.reader(file)) == [["source", "target"], *in_ids(split)["train"]]


def test_the_first_format_still_opens():
    split = links.load_split(FIXTURE)
    assert split.network.labels.tolist() == ["007", "7", "=x", "NA", "a, b", "alone", "é"]
    assert (split.seed, split.network.num_edges, split.test_neg.shape) == (5, 6, (2, 1, 2))
    assert in_ids(split)["test"] == [["NA", "a, b"], ["007", "7"]]
    assert split.settings["repeats"] is False and links.audit(split).ok


def test_nothing_is_overwritten_unasked(tmp_path, monkeypatch):
    folder = tmp_path / "out"
    links.split(ring(20)).save(folder)
    before, other = contents(folder), links.split(ring(20), seed=1)
    with pytest.raises(InputError, match="overwrite=True"):
        other.save(folder)
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match=r"notes\.txt"):
        other.save(folder, overwrite=True)
    (folder / "notes.txt").unlink()
    assert contents(folder) == before
    other.save(folder, overwrite=True)
    assert links.load_split(folder).seed == 1 and os.listdir(tmp_path) == ["out"]
    monkeypatch.chdir(folder)
    links.split(ring(20), seed=2).save(".", overwrite=True)
    assert links.load_split(".").seed == 2


@pytest.mark.parametrize(
    "fault", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()]
)
def test_a_failed_write_leaves_the_old_split(tmp_path, monkeypatch, fault):
    links.split(ring(20)).save(tmp_path / "out")
    before, calls = contents(tmp_path / "out"), []

    def fail_later(_):
        calls.append(None)
        if len(calls) > 3:
            raise fault

    monkeypatch.setattr(os, "fsync", fail_later)
    with pytest.raises((InputError, KeyboardInterrupt), match=r"out: No space|^$"):
        links.split(ring(20), seed=1).save(tmp_path / "out", overwrite=True)
    assert contents(tmp_path / "out") == before and os.listdir(tmp_path) == ["out"]


def test_a_killed_write_leaves_no_split(tmp_path):
    program = (
        "import os; from graphgauge import links; os.fsync = lambda _: os._exit(9)\n"
        "links.split([(i, i + 1) for i in range(20)]).save('out')"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=tmp_path).returncode == 9
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "upgrade graphgauge"),
        ({"nodes": [{"count": 10**12, "ids": "position"}]}, "count of nodes"),
        ({"nodes": [{"count": 3, "ids": "position"}]}, "numbered from 0 to 2"),
        ({"shapes": dict.fromkeys(ARRAYS, (1,))}, "cut short or edited"),
        ({"shapes": None}, "damaged"),
    ],
)
def test_a_wrong_manifest_is_named(tmp_path, change, message):
    links.split(ring(20)).save(tmp_path)
    manifest = tmp_path / "manifest.json"
    manifest.write_text(json.dumps({**json.loads(manifest.read_text()), **change}))
    with pytest.raises(InputError, match=message):
        links.load_split(tmp_path)


def test_damage_gives_a_split_or_an_input_error(tmp_path):
    files, generator, refused = contents(FIXTURE), random.Random(0), 0
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    for _ in range(500):
        name = generator.choice(sorted(files))
        data, at = files[name], generator.randrange(len(files[name]))
        cut = generator.random() < 0.3 and name != "manifest.json"
        damaged = (
            data[:at]
            if cut
            else data[:at] + bytes([generator.choice(b'",\n09x\xff')]) + data[at + 1 :]
        )
        (tmp_path / name).write_bytes(damaged)
        try:
            links.load_split(tmp_path)
            assert not cut
        except InputError:
            refused += 1
        (tmp_path / name).write_bytes(data)
    assert refused > 300
