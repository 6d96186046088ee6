import csv
import json

import pandas as pd
import pytest
from event_cases import random_events
from graphgauge import links
from link_cases import ring

SCORES = "label,=x,<script>\n1,.99,1\n1,.95,1\n1,.93,1\n0,.90,0\n0,.70,0\n1,.60,0\n0,.20,0\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = (f"n{a},n{b},{time}\n" for time, (a, b) in enumerate(ring(100, (1, 2))))
    (tmp_path / "edges.csv").write_text("from,to,time\n" + "".join(rows))
    (tmp_path / "scores.csv").write_text(SCORES)
    return tmp_path


def test_split_baselines_and_audit(cli, folder):
    made = cli(
        "links",
        "split",
        "edges.csv",
        "-o",
        "out",
        "--test",
        "20%",
        "--val",
        "7",
        "--format",
        "json",
    )
    assert json.loads(made.stdout)["sizes"]["test_neg"] == 40
    split = links.load_split("out")
    assert split.to_dict() == links.split(links.read_network("edges.csv"), 0.2, 7).to_dict()
    scored = cli("links", "baselines", "out", "--format", "json")
    assert json.loads(scored.stdout) == links.baselines(split).to_dict()
    rows = list(
        csv.DictReader(cli("links", "baselines", "out", "--format", "csv").stdout.splitlines())
    )
    assert float(rows[1]["Exact AP"]) == links.exact_metrics(split, "jaccard").average_precision
    assert cli("links", "audit", "out").exit_code == 0
    source, target = split.network.ids_of(split.test)[0]
    with open(folder / "out/train.csv", "a") as file:
        file.write(f"{target},{source}\n")
    leaking = cli("links", "audit", "out")
    assert leaking.exit_code == 1 and f"LEAK     {source}, {target}" in leaking.stdout
    assert (
        cli("links", "audit", "--train", "out/train.csv", "--test", "out/test.csv").exit_code == 1
    )


def test_events_from_the_split_to_a_models_scores(cli, folder):
    events = random_events(count=800, nodes=40, moments=200)
    rows = zip(events.pairs.tolist(), events.times.astype("datetime64[D]"))
    (folder / "log.txt").write_text("".join(f"{a} {b} {day}\n" for (a, b), day in rows))
    cuts = "--cut", "1970-05-01", "--cut", "1970-06-01"
    merged = cli(
        "links", "split", "log.txt", "-o", "net", "--negatives", "none", "--no-events", *cuts
    )
    assert "--events keeps" in merged.stdout
    made = cli("links", "split", "log.txt", "-o", "s", "--negatives", "inductive", *cuts)
    split = links.load_split("s")
    assert "1970-05-01" in made.stdout and len(split.test) == sum(events.times > 151)
    assert cli("links", "audit", "s").exit_code == 0
    files = "--train", "s/train.csv", "--test", "s/test.csv", "--time", "time"
    assert cli("links", "audit", *files).exit_code == 0
    files = "--train", "s/test.csv", "--test", "s/train.csv", "--time", "time"
    assert cli("links", "audit", *files).exit_code == 1

    options = "--window", "2w", "--windows", 3, "--html", "page.html"
    shown = cli("links", "baselines", "s", "--heuristic", "edgebank_window", *options).stdout
    assert "window is 14 days" in shown and "MRR by window" in shown
    assert "MRR by window" in (folder / "page.html").read_text(encoding="utf-8")

    cli("links", "pairs", "s", "-o", "pairs.csv")
    table = pd.read_csv("pairs.csv", parse_dates=["time"])
    day = table["time"].to_numpy().astype("datetime64[D]").astype(int)
    table.assign(model=(table["target"] * day) % 17).sample(frac=1).to_csv("m.csv", index=False)
    judged = cli("links", "evaluate", "m.csv", "--split", "s", "--windows", 2, "--format", "json")
    day = split.test_times.astype("datetime64[D]").astype(int)
    targets = split.network.ids_of(split.test)[:, 1], split.network.ids_of(split.test_neg)[..., 1]
    expected = links.evaluate(targets[0] * day % 17, targets[1] * day[:, None] % 17)
    found = json.loads(judged.stdout)
    assert found["metrics"]["model"]["mrr"] == pytest.approx(expected.mrr)
    assert sum(found["over_time"]["counts"]) == len(split.test)


def test_by_time_and_folds(cli):
    cli("links", "split", "edges.csv", "-o", "late", "--by-time", "--test", "1", "--directed")
    late = links.load_split("late")
    assert late.network.ids_of(late.test).tolist() == [["n99", "n1"]]
    cli(
        "links",
        "split",
        "edges.csv",
        "-o",
        "cross",
        "--folds",
        "2",
        "--source",
        "2",
        "--target",
        "1",
    )
    assert [len(links.load_split(f"cross/fold-{fold}").test) for fold in (1, 2)] == [100, 100]


def test_a_scores_file_gives_the_table_and_the_plots(cli, folder):
    words = "links", "evaluate", "scores.csv", "--threshold", "0.89", "--non-edges", "300"
    first = json.loads(cli(*words, "--format", "json").stdout)["metrics"]["=x"]
    assert [first["at_threshold"][count] for count in ("tp", "fp", "fn", "tn")] == [3, 1, 1, 2]
    assert "true_prevalence" not in first and "at true prevalence" not in cli(*words).stdout
    assert cli(*words, "--format", "csv").stdout.splitlines()[1].startswith("'=x,")
    assert "0.7500" in cli(*words, "--html", "report.html").stdout
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert "<img" in page and "&lt;script&gt;" in page and "<script>" not in page


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("split absent.csv -o out", "cannot read absent.csv"),
        ("split edges.csv -o scores.csv", "not a folder"),
        ("split edges.csv -o out --test 500", "only 200"),
        ("split edges.csv -o out --folds 3 --keep-connected", "--folds"),
        ("baselines .", "no file of training edges"),
        ("evaluate scores.csv -k 9", "needs at least 9"),
        ("evaluate edges.csv", "--label"),
        ("evaluate scores.csv --html scores.csv", "already uses"),
        ("audit .", "--train"),
    ],
)
def test_bad_input_exits_with_2(cli, folder, words, message):
    result = cli("links", *words.split())
    assert (result.exit_code, result.stdout) == (2, "") and message in result.stderr
    assert not (folder / "out").exists()


def test_folds_replace_the_whole_of_an_earlier_split(cli, folder):
    def split(*words):
        return cli("links", "split", "edges.csv", "-o", "out", *words).exit_code

    assert (split(), split("--folds", "2")) == (0, 2)
    assert split("--folds", "5", "--overwrite") == split("--folds", "3", "--overwrite") == 0
    assert sorted(path.name for path in (folder / "out").iterdir()) == [
        "fold-1",
        "fold-2",
        "fold-3",
    ]
    (folder / "out/fold-3/model.pt").touch()
    assert split("--folds", "2", "--overwrite") == 2 and (folder / "out/fold-3/model.pt").exists()


def test_overwrite_spares_a_folder_with_another_manifest(cli, folder):
    (folder / "mine").mkdir()
    files = {"train.csv": "1,2\n", "test.csv": "2,3\n", "manifest.json": '{"my":"dataset"}'}
    for name, text in files.items():
        (folder / "mine" / name).write_text(text)
    assert cli("links", "split", "edges.csv", "-o", "mine", "--overwrite").exit_code == 2
    assert {path.name: path.read_text() for path in (folder / "mine").iterdir()} == files


@pytest.mark.parametrize(
    ("negatives", "words", "message"),
    [
        ("uniform", "evaluate scores.csv --split out", "by their two ids"),
        ("uniform", "baselines out --html out/test.csv", "already uses"),
        ("uniform", "split out/train.csv -o out --overwrite", "which this command reads"),
        ("none", "baselines out --no-exact", "no test negatives"),
    ],
)
def test_a_request_that_does_not_fit_the_split(cli, negatives, words, message):
    cli("links", "split", "edges.csv", "-o", "out", "--negatives", negatives)
    result = cli("links", *words.split())
    assert result.exit_code == 2 and message in result.stderr


def test_the_demo_follows_the_seed(cli):
    def link_half(seed):
        return cli("demo", "--seed", seed).stdout.partition("Split of")[2]

    first, again, other = map(link_half, (0, 0, 1))
    assert first == again != other and "adamic_adar" in first
    assert not any(text in first for text in ("at true prevalence", "Best F1", "-inf", "estimate"))


@pytest.mark.parametrize("name", ["cora.cites", "wiki-Vote.txt"])
def test_real_networks(cli, data, name):
    assert cli("links", "split", data / "networks" / name, "-o", "out").exit_code == 0
    scored = json.loads(cli("links", "baselines", "out", "--format", "json").stdout)
    sampled, exact = (scored[key]["adamic_adar"]["roc_auc"] for key in ("metrics", "exact"))
    assert exact > 0.7 and sampled == pytest.approx(exact, abs=0.01)
    assert cli("links", "audit", "out").exit_code == 0
