import numpy as np
import ogb.linkproppred
import pytest
import torch
from graphgauge import links
from graphgauge.compat.ogb import Evaluator

NAMES = ["ppa", "collab", "ddi", "citation2", "wikikg2", "biokg", "vessel"]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16, torch.int64])
@pytest.mark.parametrize("count", [10, 700])
def test_same_keys_types_and_numbers(name, dtype, count):
    ours, theirs = Evaluator(f"ogbl-{name}"), ogb.linkproppred.Evaluator(f"ogbl-{name}")
    assert vars(ours) == vars(theirs)
    torch.manual_seed(0)
    shape = (300, count) if ours.eval_metric == "mrr" else (count,)
    sides = (torch.randn(300) * 3 + 5).round(decimals=1), (torch.randn(shape) * 3).round(decimals=1)
    scores = {"y_pred_pos": sides[0].to(dtype), "y_pred_neg": sides[1].to(dtype)}
    plain = {key: side.double() for key, side in scores.items()}
    for k in (None, 3):
        if k:
            ours.K = theirs.K = k
        expected = theirs.eval(plain)
        torch.testing.assert_close(ours.eval(scores), expected, rtol=1e-12, atol=0)
        from_arrays = ours.eval({key: side.numpy() for key, side in plain.items()})
        for key, value in expected.items():
            assert isinstance(from_arrays[key], (float, np.ndarray))
            np.testing.assert_allclose(from_arrays[key], value, rtol=1e-12)


def test_scores_that_need_gradients():
    scores = {"y_pred_pos": torch.ones(2, requires_grad=True), "y_pred_neg": torch.zeros(2, 3)}
    assert Evaluator("ogbl-citation2").eval(scores)["mrr_list"].tolist() == [1, 1]


@pytest.mark.parametrize("as_tensors", [False, True])
def test_a_split_and_scores_that_torch_saved(as_tensors, tmp_path):
    random = np.random.default_rng(0)
    wrap = torch.from_numpy if as_tensors else np.asarray
    for name in ("train", "valid", "test"):
        part = {"source_node": random.integers(50, size=30)}
        part["target_node"] = 50 + random.integers(50, size=30)
        if name != "train":
            part["target_node_neg"] = random.integers(100, size=(30, 7))
        torch.save({key: wrap(array) for key, array in part.items()}, tmp_path / f"{name}.pt")
    split = links.load_split(tmp_path)
    np.testing.assert_array_equal(split.test_neg[..., 1], part["target_node_neg"])
    assert split.network.directed and (part["source_node"] == split.test_neg[..., 0].T).all()

    scores = {"y_pred_pos": torch.rand(30), "y_pred_neg": torch.rand(30, 7)}
    torch.save(scores, tmp_path / "gcn.pt")
    ours = links.evaluate(*links.read_scores(tmp_path / "gcn.pt", split=tmp_path)["gcn"])
    assert ours.mrr == pytest.approx(Evaluator("ogbl-citation2").eval(scores)["mrr_list"].mean())
