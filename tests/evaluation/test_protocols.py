import json
from pathlib import Path

import graphgauge as gg
import numpy as np
import pytest
from graphgauge.descriptors import Clustering, Degree, Orbit, Spectral
from graphgauge.kernels import Energy, Gaussian, GaussianEMD, Laplacian
from graphgauge.protocols import PROTOCOLS

FIXTURE = Path(__file__).parent.parent / "fixtures" / "protocol-version-1.json"
TEXT = FIXTURE.read_text()


def test_version_1_opens():
    assert gg.Protocol.load(FIXTURE) == gg.Protocol(
        {
            "degree": (Degree(), Gaussian("rms")),
            "clustering": (Clustering(20), GaussianEMD(0.1, 100)),
            "orbit": (Orbit(5), Energy()),
            "spectral": (Spectral(50), Laplacian(0.5)),
        },
        name="example",
        notes={"seed": 3},
    )


@pytest.mark.parametrize("name", PROTOCOLS)
def test_round_trip(name, tmp_path):
    gg.Protocol.named(name).save(tmp_path / "p.json")
    assert gg.Protocol.load(tmp_path / "p.json") == gg.Protocol.named(name)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_as_windows_saves_it(encoding, tmp_path):
    (tmp_path / "p.json").write_bytes(TEXT.replace("\n", "\r\n").encode(encoding))
    assert gg.Protocol.load(tmp_path / "p.json") == gg.Protocol.load(FIXTURE)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "format version 2"),
        ('"sigma": 0.5', '"sgima": 0.5', "a key of the kernel of spectral .* not 'sgima'"),
        ('"sigma": 0.5', '"sigma": -1', "sigma must be"),
        ('"sigma": 0.5', '"sigma": NaN', "sigma must be"),
        ('"sigma": 0.5', '"sigma": 0,5', "line .* column"),
        ('"sigma": 0.5', '"sigma": 0.5, "sigma": 2', "'sigma' stands twice"),
        ('"bins": 50', '"bins": 1000000000000', "bins must be"),
        ('"laplacian"', '"rbf"', "must be one of .*gaussian"),
        ('"estimator": "unbiased",', "", "estimator must be"),
        ("graphgauge protocol", "other", "lacks the line"),
    ],
)
def test_mistakes_are_named(old, new, message, tmp_path):
    assert old in TEXT
    (tmp_path / "p.json").write_text(TEXT.replace(old, new))
    with pytest.raises(gg.InputError, match=rf"p\.json: .*{message}"):
        gg.Protocol.load(tmp_path / "p.json")


def test_any_value_in_any_place_is_read_or_refused(tmp_path):
    def places(node):
        for key, child in node.items():
            yield node, key
            yield from places(child) if isinstance(child, dict) else ()

    data, graphs = json.loads(TEXT), gg.datasets.tree(4, nodes=5)
    for node, key in list(places(data)):
        kept = node[key]
        for node[key] in (None, True, -1, 1.5, 10**400, "x", [], {}, [[1]], {"name": []}):
            (tmp_path / "p.json").write_text(json.dumps(data))
            try:
                report = gg.evaluate(graphs, graphs, protocol=tmp_path / "p.json")
            except gg.InputError:
                continue
            assert np.isfinite([score.mmd2 for score in report.scores.values()]).all()
        node[key] = kept


def test_every_truncation_is_refused(tmp_path):
    for end in range(0, len(TEXT.rstrip()), 7):
        (tmp_path / "p.json").write_text(TEXT[:end])
        with pytest.raises(gg.InputError):
            gg.Protocol.load(tmp_path / "p.json")


def test_a_function_cannot_be_saved(tmp_path):
    with pytest.raises(gg.InputError, match="own Python code"):
        gg.Protocol({"size": lambda graphs: graphs.num_nodes}).save(tmp_path / "p.json")
    assert not list(tmp_path.iterdir())
