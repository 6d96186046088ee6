"""Integer scores past 2⁵³ keep their order, though floats would tie them."""

import numpy as np
import pandas as pd
import pytest
from graphgauge import InputError, links
from graphgauge.compat import ogb
from hypothesis import given
from hypothesis import strategies as st

STARTS = [(np.int64, -(2**63)), (np.int64, 2**53 - 5), (np.int64, 2**62), (np.uint64, 2**64 - 5000)]
SMALL = st.lists(st.integers(2, 9) | st.integers(2, 4999), min_size=2, max_size=12)
SPLIT = links.split([(n, (n + step) % 30) for n in range(30) for step in (1, 2, 5)], 0.2, 0.2)
BIG = 2**62


def shifted(values, dtype=np.int64, start=BIG):
    return (np.array(values, object) + start).astype(dtype)


def counts(confusion):
    return confusion.tp, confusion.fp, confusion.fn, confusion.tn


@given(SMALL, SMALL, st.sampled_from(STARTS), st.integers(0, 10))
def test_adding_a_large_number_changes_no_metric(positives, negatives, kind, threshold):
    sides = shifted(positives, *kind), shifted(negatives, *kind)
    expected, found = links.evaluate(positives, negatives), links.evaluate(*sides)
    assert found.to_dict() == expected.to_dict()
    assert links.hits(*sides, 2) == expected.hits(2)
    assert counts(found.at_threshold(kind[1] + threshold)) == counts(
        expected.at_threshold(threshold)
    )
    assert counts(found.best_f1()) == counts(expected.best_f1())
    assert found.best_f1().threshold - kind[1] == expected.best_f1().threshold


def test_sides_of_different_types():
    assert links.evaluate(np.array([BIG + 1, BIG - 1]), [float(BIG), -np.inf]).roc_auc == 0.75
    assert links.evaluate(np.array([2**63], np.uint64), np.array([2**63 - 1])).roc_auc == 1
    with pytest.raises(InputError, match="NaN"):
        links.evaluate([BIG + 1], [np.nan])


def test_the_ogb_drop_in():
    def figures(name, negatives):
        scores = {"y_pred_pos": shifted([5, 30]), "y_pred_neg": shifted(negatives)}
        return ogb.Evaluator(name).eval(scores)

    assert figures("ogbl-citation2", [[4, 6], [1, 2]])["mrr_list"].tolist() == [0.5, 1]
    assert figures("ogbl-ddi", range(30)) == {"hits@20": 0.5}
    assert figures("ogbl-vessel", [4, 6]) == {"rocauc": 0.75}


def test_a_comparison_with_thresholds_from_validation():
    def compared(start):
        test, val = np.random.default_rng(0).integers(2, 50, (2, 2, 2, 40)) + start
        models, tuning = ({"a": tuple(a), "b": tuple(b)} for a, b in (test, val))
        return links.compare(models, validation=tuning)

    expected, found = compared(0), compared(BIG)
    assert found.pairs == expected.pairs
    for name, confusion in expected.confusions.items():
        assert counts(found.confusions[name]) == counts(confusion)
        assert found.confusions[name].threshold == BIG + int(confusion.threshold)
    assert str(found)


def test_ranking_with_a_function():
    scores = np.random.default_rng(0).integers(20, size=(30, 30))

    def model(sources):
        return scores[sources] + BIG

    assert links.rank(SPLIT, model).to_dict() == links.rank(SPLIT, lambda u: scores[u]).to_dict()
    with pytest.raises(InputError, match="only within a query"):
        links.exact_metrics(SPLIT, model)
    with pytest.raises(InputError, match="only within a query"):
        links.top_links(SPLIT.network, model, 3)


@pytest.mark.parametrize("kind", STARTS)
@pytest.mark.parametrize("split", [None, SPLIT])
def test_tables_of_scores(kind, split, tmp_path):
    frame = pd.DataFrame(np.vstack([SPLIT.test, SPLIT.test_neg]), columns=["source", "target"])
    frame["label"] = (frame.index < len(SPLIT.test)).astype(int)
    frame["gcn"] = shifted(range(len(frame)), *kind)
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.to_parquet(tmp_path / "a.parquet")
    for source in (frame, tmp_path / "a.csv", tmp_path / "a.parquet"):
        sides = links.read_scores(source, split=split)["gcn"]
        assert np.concatenate(sides).tolist() == frame["gcn"].tolist()


def test_a_column_that_no_type_holds_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text(f"label,gcn\n1,{BIG + 1}\n0,{BIG}\n0,-inf\n")
    with pytest.raises(InputError, match="64-bit integers"):
        links.read_scores(tmp_path / "a.csv")
