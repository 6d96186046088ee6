import contextlib
import csv
import html
import io
import json
import os
import pty
import subprocess
import sys
from unittest import mock

import graphgauge as gg
import numpy as np
import pytest

COMMAND = [sys.executable, "-m", "graphgauge"]


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["test", "train", "good", "again"]):
        gg.datasets.planar(24, nodes=16, seed=seed).save(f"{name}.graphs")
    gg.datasets.erdos_renyi(24, nodes=16, p=0.3).save("bad.graphs")
    return tmp_path


def test_the_published_figures_are_printed(cli, data):
    sets = data / "graph-sets"
    words = ["evaluate", f"{sets}/planar.pkl::test", sets / "planar_digress.npz", "--protocol"]
    assert "0.0006 ± 0.0005" in cli(*words, "gran").stdout
    printed = cli(*words, "gran", "--digits", 9).stdout
    for figure in ("MMD²", "0.000622458", "0.0563302", "0.00980205", "0.0062118"):
        assert figure in printed
    paper = cli(
        *words,
        "spectre",
        "--train",
        f"{sets}/planar.pkl::train",
        "--validity",
        "planar",
        "--format",
        "markdown",
    )
    assert "| 0.8500 | 1.000 | 1.000 | 0.8500 |" in paper.stdout


def test_every_format_holds_the_figures_of_the_api(cli, files):
    report = gg.evaluate("test.graphs", "good.graphs", "train.graphs", "spectre", validity="planar")
    words = (
        "evaluate test.graphs good.graphs --train train.graphs --protocol spectre --validity planar"
    )
    as_json = cli(*words.split(), "--format", "json", "--threads", 1)
    assert json.loads(as_json.stdout) == {"reports": {"good": report.to_dict()}}
    assert as_json.stderr == ""
    rows = csv.DictReader(io.StringIO(cli(*words.split(), "--format", "csv").stdout))
    values = {row["measure"]: float(row["value"]) for row in rows}
    assert (values["Wavelet"], values["Ratio"]) == (report.scores["wavelet"].mmd2, report.ratio)


def test_the_default_table_of_published_samples(cli, data, expected):
    sets = data / "graph-sets"
    words = ["evaluate", f"{sets}/planar.pkl::test", sets / "planar_digress.npz"]
    wanted = next(row["mmd2"] for row in expected["tables"] if row["protocol"] == "default")
    printed = cli(*words, "--digits", 7).stdout
    assert all(f"{value:.7f} ±" in printed for value in wanted.values())


def test_a_papers_table(cli, files):
    words = (
        "evaluate test.graphs ours=good.graphs ours=again.graphs bad.graphs --train train.graphs"
    )
    words = [*words.split(), "--protocol", "spectre", "--validity", "planar", "--format"]
    lines = [line for line in cli(*words, "markdown").stdout.splitlines() if line.startswith("| ")]
    header, training, ours, bad = (
        [cell.strip() for cell in line.split("|")[1:-1]] for line in lines[:4]
    )
    assert (
        " ".join(header)
        == "Model Degree Clustering Orbit Spectral Wavelet Ratio Valid Unique Novel V.U.N."
    )
    assert (training[0], training[6], ours[0], bad[0]) == ("Training set", "1.000", "ours", "bad")
    runs = [
        gg.evaluate("test.graphs", f"{n}.graphs", protocol="gran").scores["orbit"].mmd2
        for n in ("good", "again")
    ]
    assert ours[3].startswith("**")
    chosen = cli(*words, "markdown", "--columns", "orbit,vun", "--digits", 7, "--percent").stdout
    assert "| Model | Orbit | V.U.N. (%) |" in chosen
    cell = next(line for line in chosen.splitlines() if line.startswith("| ours")).split("|")[2]
    mean, deviation = map(float, cell.strip("* ").split("±"))
    assert (mean, deviation) == (
        pytest.approx(np.mean(runs), rel=1e-3),
        pytest.approx(np.std(runs, ddof=1), rel=0.06),
    )
    assert "*" not in bad[3]
    latex = cli(*words, "latex").stdout
    assert r"\textbf{" in latex
    assert r"$\pm$" in latex


def test_names_stay_text(cli, files):
    name = "=<script>a_b%$x$|&"
    os.rename("good.graphs", f"{name}.graphs")
    words = ["evaluate", "test.graphs", f"{name}.graphs", "bad.graphs", "--descriptors", "degree"]
    assert name in cli(*words, "--html", "page.html").stdout
    page = (files / "page.html").read_text(encoding="utf-8")
    assert html.escape(name) in page
    assert "<script" not in page
    assert "http" not in page.partition("<img")[0]
    assert page.count("<img") == 3
    assert f"'{name}," in cli(*words, "--format", "csv").stdout
    assert r"=&lt;script&gt;a\_b%\$x\$\|&amp;" in cli(*words, "--format", "markdown").stdout
    latex = cli(*words, "--format", "latex").stdout
    assert r"=\textless{}script\textgreater{}a\_b\%\$x\$\textbar{}\&" in latex


def test_select_then_evaluate(cli, files):
    chosen = cli(
        "select", "train.graphs", "-o", "protocol.json", "--html", "select.html", "--repeats", 1
    )
    assert "Correlation" in chosen.stdout
    assert "<img" in (files / "select.html").read_text(encoding="utf-8")
    assert gg.Protocol.load("protocol.json") == gg.select("train.graphs", repeats=1).protocol
    words = (
        "evaluate test.graphs good.graphs bad.graphs --protocol protocol.json --html report.html"
    )
    assert "good is closer" in cli(*words.split()).stdout
    assert (files / "report.html").read_text(encoding="utf-8").count("<img") == 4


def test_shards_patterns_and_saved_rows(cli, files):
    def scores(*words):
        result = cli("evaluate", "test.graphs", *words, "--format", "json")
        (report,) = json.loads(result.stdout)["reports"].values()
        return report["scores"]

    together = scores("--shards", "test.graphs", "train.graphs")
    assert scores("t*.graphs") == together
    assert cli("describe", "t*.graphs", "-o", "both.rows").exit_code == 0
    assert scores("both.rows") == together


def test_equals_signs_in_paths_and_names(cli, files):
    os.rename("good.graphs", "lr=0.1.graphs")
    result = cli("evaluate", "test.graphs", "lr=*.graphs", "lr=9=bad.graphs", "--format", "json")
    sizes = {
        name: r["sizes"]["generated"] for name, r in json.loads(result.stdout)["reports"].items()
    }
    assert sizes == {"lr=*.graphs": 24, "lr=9": 24}


def test_redirected_output_is_utf_8_under_any_code_page(files):
    words, environment = (
        ["evaluate", "test.graphs", "good.graphs", "--protocol", "gran"],
        {"PYTHONIOENCODING": "cp1252"},
    )
    assert "σ" in subprocess.check_output([*COMMAND, *words], env=os.environ | environment).decode()


def test_files_of_one_name_stay_apart(cli, files):
    for folder, name in (("a", "good"), ("b", "bad")):
        os.renames(f"{name}.graphs", f"{folder}/out.graphs")
    result = cli("evaluate", "test.graphs", "b/out.graphs", "a/out.graphs", "--format", "json")
    assert json.loads(result.stdout)["ranking"] == ["a/out.graphs", "b/out.graphs"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("evaluate test.graphs missing.pkl", "missing.pkl"),
        ("evaluate test.graphs good.graphs --protocol grann", "protocol must be"),
        ("evaluate test.graphs good.graphs --threads 0", "threads must be"),
        ("evaluate test.graphs good.graphs --html good.graphs", "already uses that file"),
        ("describe test.graphs -o test.graphs", "already uses that file"),
        ("describe test.graphs --protocol bad.graphs -o bad.graphs", "already uses that file"),
        ("evaluate test.graphs good.graphs --stability", "at least two models"),
        ("select test.graphs -o nowhere/p.json", "folder does not exist"),
    ],
)
def test_bad_input_is_one_message_and_status_2(cli, files, words, message):
    result = cli(*words.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert len(result.stderr.splitlines()) == 1


def test_the_demo_shows_both_halves(cli):
    printed = cli("demo").stdout
    assert "MMD²" in printed
    assert "AUC" in printed
    assert (
        json.loads(cli("demo", "--format", "json").stdout)["generators"]["ranking"][0] == "planar"
    )


def test_progress_goes_to_a_terminal_alone(files):
    ours, theirs = pty.openpty()
    words, environment = ["evaluate", "test.graphs", "good.graphs"], {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(
        [*COMMAND, *words], stdout=subprocess.PIPE, stderr=theirs, env=environment
    ) as process:
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
        printed = process.stdout.read()
    os.close(ours)
    assert b"the reference set" in shown
    assert b"Spectral" in printed
    assert b"\x1b" not in printed


def test_a_closed_pipe_is_quiet(files):
    reading, writing = os.pipe()
    os.close(reading)
    words = ["evaluate", "test.graphs", "good.graphs"]
    result = subprocess.run([*COMMAND, *words], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (result.returncode, result.stderr) == (141, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize(
    ("redirection", "status", "said"),
    [
        (">/dev/full", 2, "No space left"),
        (">/dev/full 2>/dev/full", 2, ""),
        (">&-", 0, ""),
        ("2>&-", 0, "leak"),
    ],
)
def test_no_stream_makes_a_clean_audit_exit_with_1(redirection, status, said, tmp_path):
    gg.links.split([(n, (n + step) % 30) for n in range(30) for step in (1, 2)]).save(tmp_path)
    words = ["sh", "-c", f'"$@" {redirection}', "sh", *COMMAND, "links", "audit", tmp_path]
    result = subprocess.run(words, capture_output=True, text=True)
    assert result.returncode == status
    assert said in result.stdout + result.stderr and "Traceback" not in result.stderr


@pytest.mark.skipif(os.name != "posix", reason="needs a shell that can close a stream")
def test_evaluate_prints_its_table_without_stderr(tmp_path):
    path = tmp_path / "trees.graphs"
    gg.datasets.tree(5).save(path)
    words = ["sh", "-c", '"$@" 2>&-', "sh", *COMMAND, "evaluate", path, path]
    assert "Clustering" in subprocess.check_output(words, text=True)


@pytest.mark.parametrize(
    ("fault", "status", "said"),
    [(MemoryError, 2, "more memory"), (KeyError, 70, "Traceback"), (BaseException, 70, "Trace")],
)
def test_a_failed_audit_does_not_exit_with_1(cli, monkeypatch, fault, status, said):
    monkeypatch.setattr(gg.links, "audit", mock.Mock(side_effect=fault))
    result = cli("links", "audit", "split")
    assert result.exit_code == status and said in result.stderr
