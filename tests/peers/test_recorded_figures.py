"""The installed peers still give the figures that fixtures/recorded holds for them."""

import molecule_originals as originals
import ogb.linkproppred
import pytest
import recorded
import tgb.linkproppred.evaluate
import torch
from polygraph.metrics import GaussianTVMMD2Benchmark
from pykeen import evaluation, models, triples
from torch_geometric import metrics

pytestmark = pytest.mark.filterwarnings("ignore")


def polygraph_figures(family):
    benchmark = GaussianTVMMD2Benchmark(recorded.graphs(family, "reference"))
    return benchmark.compute(recorded.graphs(family, "generated"))


def pyg_figures():
    given = {key: torch.tensor(value) for key, value in recorded.arrays("ratings").items()}
    scores = given["users"] @ given["items"].T
    scores[tuple(given["train"].T)] = -torch.inf
    found = {}
    for name, metric in {
        "recall@10": metrics.LinkPredRecall(10),
        "precision@10": metrics.LinkPredPrecision(10),
        "ndcg@10": metrics.LinkPredNDCG(10),
        "map@10": metrics.LinkPredMAP(10),
        "hit_rate@10": metrics.LinkPredHitRatio(10),
    }.items():
        metric.update(scores.topk(10).indices, given["test"].T)
        found[name] = float(metric.compute())
    return found


def pykeen_figures(name):
    given = {key: torch.tensor(value) for key, value in recorded.arrays("triples").items()}
    entities, relations = map(torch.tensor, recorded.embeddings(name))
    factory = triples.CoreTriplesFactory(given["train"], len(entities), len(relations))
    model = getattr(models, name)(triples_factory=factory, embedding_dim=entities.shape[1])
    tables = *model.entity_representations, *model.relation_representations
    for table, values in zip(tables, (entities, relations)):
        (weight,) = table.parameters()
        weight.data = values.view(torch.float32)
    known = [given["train"], given["val"]]
    result = evaluation.RankBasedEvaluator().evaluate(
        model, given["test"], 64, use_tqdm=False, additional_filter_triples=known
    )
    keys = ("inverse_harmonic_mean_rank", "arithmetic_mean_rank", "hits_at_3")
    return {key: result.get_metric(f"both.realistic.{key}") for key in keys}


def moses_figures():
    given = recorded.MOLECULES["inputs"]
    sets = {key: given[key] for key in ("test", "test_scaffolds", "train")}
    found = originals.moses().get_all_metrics(given["generated"], [20], **sets)
    return {
        key: float(value) for key, value in found.items() if not key.startswith(("FCD", "unique"))
    }


@pytest.mark.parametrize("family", recorded.FAMILIES)
def test_polygraph(family):
    expected = recorded.GRAPHS["figures"]["PolyGraph"][family]
    assert polygraph_figures(family) == pytest.approx(expected)


def test_ogb():
    found = recorded.ogb_figures(ogb.linkproppred.Evaluator, torch.tensor)
    assert found == pytest.approx(recorded.LINKS["figures"]["OGB"]["values"])


def test_tgb():
    found = recorded.tgb_figures(tgb.linkproppred.evaluate.Evaluator)
    assert found == pytest.approx(recorded.LINKS["figures"]["TGB"]["values"])


def test_pyg():
    assert pyg_figures() == pytest.approx(recorded.LINKS["figures"]["PyG"]["values"])


@pytest.mark.parametrize("model", recorded.TRIPLE_MODELS)
def test_pykeen(model):
    assert pykeen_figures(model) == pytest.approx(recorded.LINKS["figures"]["PyKEEN"][model])


@pytest.mark.skipif(
    not originals.FOLDER.is_dir(), reason="GRAPHGAUGE_ORIGINALS does not name the originals"
)
def test_moses():
    assert moses_figures() == pytest.approx(recorded.MOLECULES["figures"]["MOSES"]["values"])
