import pickle

import numpy as np
import pytest
import torch
from graphgauge import InputError, links
from graphgauge.compat import tgb as ours
from tgb.linkproppred.dataset import LinkPropPredDataset
from tgb.linkproppred.evaluate import Evaluator
from tgb.linkproppred.negative_generator import NegativeEdgeGenerator
from tgb.linkproppred.negative_sampler import NegativeEdgeSampler
from torch_geometric.data import TemporalData

FIRST, LAST = 20, 59


@pytest.mark.parametrize("k", [1, 10, 500])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.int64])
@pytest.mark.parametrize(
    "shapes",
    [
        ((1,), (99,)),
        ((), (99,)),
        ((1,), (1, 99)),
        ((40,), (40, 30)),
        ((40, 1), (40, 30)),
        ((40, 1), (40, 1)),
        ((40,), (40,)),
        ((40,), (1, 30)),
    ],
)
def test_the_evaluator_gives_the_same_bits(k, dtype, shapes):
    torch.manual_seed(k)
    sides = [(torch.randn(shape) * 3).round().to(dtype) for shape in shapes]
    for positives, negatives in (sides, [side.numpy() for side in sides]):
        given = {"y_pred_pos": positives, "y_pred_neg": negatives, "eval_metric": ["mrr"]}
        mine, theirs = ours.Evaluator("tgbl-wiki", k), Evaluator("tgbl-wiki", k)
        found, expected = mine.eval(given), theirs.eval(given)
        assert found == expected and vars(mine) == vars(theirs)
        assert list(map(type, found.values())) == list(map(type, expected.values()))


def test_nan_is_refused_where_tgb_ranks_it_first():
    given = {"y_pred_pos": np.array([np.nan]), "y_pred_neg": np.ones(5), "eval_metric": ["mrr"]}
    assert Evaluator("tgbl-wiki").eval(given)["mrr"] == 1
    with pytest.raises(InputError, match="NaN"):
        ours.Evaluator("tgbl-wiki").eval(given)


@pytest.mark.parametrize("count", [11, 101, 1000])
@pytest.mark.parametrize(("val", "test"), [(0.15, 0.15), (0.1, 0.2), (0.3, 0.1)])
def test_shares_cut_where_tgb_cuts(count, val, test):
    times = np.sort(np.random.default_rng(count).integers(0, 5 * count, count))
    masks = LinkPropPredDataset.generate_splits(None, {"timestamps": times}, val, test)
    split = links.split(links.Events([(0, 1)] * count, times), test, val, negatives=None)
    for found, mask in zip((split.train_times, split.val_times, split.test_times), masks):
        assert np.array_equal(found, times[mask])


def stream(count, seed, times):
    random = np.random.default_rng(seed)
    # Sources are targets too, and their activity differs widely.
    sources = 15 + np.minimum(random.geometric(0.25, count), 14)
    columns = sources, random.integers(FIRST, LAST + 1, count), times(random, count)
    return TemporalData(**dict(zip(("src", "dst", "t"), map(torch.from_numpy, columns))))


def written(generator, folder, data, *arguments, **options):
    folder.mkdir()
    generator("set", FIRST, LAST, *arguments, **options).generate_negative_samples(
        data, "test", str(folder)
    )
    return pickle.loads((folder / "set_test_ns.pkl").read_bytes())


TIMES = {
    "whole": lambda random, count: np.sort(random.integers(0, 40, count)),
    "unsorted fractions": lambda random, count: random.integers(0, 40, count).astype("f4") / 7,
}


@pytest.mark.parametrize("times", TIMES)
@pytest.mark.parametrize("count", [1, 7, 30, 100])
@pytest.mark.parametrize(
    ("strategy", "share"), [("rnd", 0.5), ("hist_rnd", 0.5), ("hist_rnd", 0.2), ("hist_rnd", 1.0)]
)
def test_each_event_gets_as_many_of_each_kind(tmp_path, times, count, strategy, share):
    train, test = stream(300, 0, TIMES[times]), stream(200, 1, TIMES[times])
    options = {"hist_ratio": share, "historical_data": train}
    mine = written(ours.NegativeEdgeGenerator, tmp_path / "a", test, count, strategy, **options)
    theirs = written(NegativeEdgeGenerator, tmp_path / "b", test, count, strategy, **options)
    assert mine.keys() == theirs.keys()
    for (source, target, time), expected in theirs.items():
        found = mine[source, target, time]
        assert len(found) == len(set(found)) == len(expected)
        true = test.dst[(test.src == source) & (test.t == time)].tolist()
        assert set(found) <= set(range(FIRST, LAST + 1)) - set(true)
        if strategy == "hist_rnd":
            past = train.dst[train.src == source].numpy()
            assert np.isin(found, past).tolist() == np.isin(expected, past).tolist()

    sampler = NegativeEdgeSampler("set", strategy=strategy)
    sampler.load_eval_set(str(tmp_path / "a" / "set_test_ns.pkl"), "test")
    batch = sampler.query_batch(test.src, test.dst, test.t, split_mode="test")
    keys = zip(test.src.tolist(), test.dst.tolist(), test.t.tolist())
    assert batch == [mine[key].tolist() for key in keys]


def test_real_messages_get_as_many_of_each_kind(data, tmp_path):
    rows = np.loadtxt(data / "networks" / "ml_uci.csv", np.int64, delimiter=",", skiprows=1)
    whole = TemporalData(**dict(zip(("src", "dst", "t"), torch.from_numpy(rows.T[1:4].copy()))))
    train, val, _ = whole.train_val_test_split()
    files = []
    for name, generator in (("a", ours.NegativeEdgeGenerator), ("b", NegativeEdgeGenerator)):
        made = generator(name, 1, 1899, 100, "hist_rnd", historical_data=train)
        made.generate_negative_samples(val[:1500], "val", str(tmp_path))
        files.append(pickle.loads((tmp_path / f"{name}_val_ns.pkl").read_bytes()))
    assert files[0].keys() == files[1].keys()
    for key, expected in files[1].items():
        past = train.dst[train.src == key[0]].numpy()
        assert np.isin(files[0][key], past).tolist() == np.isin(expected, past).tolist()
