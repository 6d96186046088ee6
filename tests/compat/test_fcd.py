import numpy as np
import pytest
import scipy.linalg
from chemnet_cases import forward, random_layers, save
from graphgauge import InputError
from graphgauge.compat.fcd import get_fcd, load_ref_model


def test_get_fcd_matches_numpy(tmp_path):
    layers, random = random_layers(units=(8, 4)), np.random.default_rng(0)
    model = load_ref_model(save(layers, tmp_path / "weights.pt"))
    sides = [["".join(random.choice(list(s), 12)) for _ in range(20)] for s in ("CNO.", "CF=(")]
    sides[0] += sides[0][:5]
    x, y = (np.array([forward(layers, f"{string}.") for string in side]) for side in sides)
    a, b = np.cov(x.T), np.cov(y.T)
    spread = np.trace(a + b - 2 * scipy.linalg.sqrtm(a @ b).real)
    expected = np.sum((x.mean(0) - y.mean(0)) ** 2) + spread
    assert get_fcd(*sides, model) == pytest.approx(expected, rel=1e-4)
    with pytest.raises(InputError, match="two SMILES a side, not 1 and 20"):
        get_fcd(["C"], sides[1], model)
    with pytest.raises(InputError, match="as strings, not None"):
        get_fcd(["C", None], sides[1], model)
