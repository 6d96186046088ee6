"""Link prediction: hide edges, sample negatives, score them, and evaluate the scores.

>>> from graphgauge import links
>>> ring = links.Network([(i, (i + step) % 40) for i in range(40) for step in (1, 2)])
>>> split = links.split(ring, test=0.2, val=0.0, seed=0)
>>> positive = links.score(split.pruned, split.test, "adamic_adar")
>>> negative = links.score(split.pruned, split.test_neg, "adamic_adar")
>>> links.evaluate(positive, negative).roc_auc > 0.7
True
"""

from graphgauge.links.arrays import to_edge_index
from graphgauge.links.baseline.runs import baselines
from graphgauge.links.checks.audits import Audit, audit
from graphgauge.links.checks.evidence import Finding
from graphgauge.links.comparisons import compare
from graphgauge.links.exact import exact_metrics
from graphgauge.links.files.pairs import write_pairs
from graphgauge.links.files.scores import read_scores
from graphgauge.links.heuristics import HEURISTICS, score
from graphgauge.links.measures.measured import Confusion
from graphgauge.links.measures.measuring import evaluate, hits
from graphgauge.links.measures.metrics import Metrics
from graphgauge.links.measures.paired import Pair
from graphgauge.links.networks.events import Events
from graphgauge.links.networks.network import Network
from graphgauge.links.networks.reading import read_network
from graphgauge.links.ranking.comparison import RankingComparison
from graphgauge.links.ranking.embeddings import Embeddings
from graphgauge.links.ranking.ranks import rank
from graphgauge.links.ranking.result import Ranking
from graphgauge.links.ranking.top import TopLinks, top_links
from graphgauge.links.reports.report import Comparison
from graphgauge.links.reports.runs import RunsComparison
from graphgauge.links.reports.windows import Windows
from graphgauge.links.sampling.negatives import NegativeSampler, sample_negatives
from graphgauge.links.splits.inputs import load_split
from graphgauge.links.splits.split import Split
from graphgauge.links.splitting.making import folds, split

__all__ = [
    "HEURISTICS",
    "Audit",
    "Comparison",
    "Confusion",
    "Embeddings",
    "Events",
    "Finding",
    "Metrics",
    "NegativeSampler",
    "Network",
    "Pair",
    "Ranking",
    "RankingComparison",
    "RunsComparison",
    "Split",
    "TopLinks",
    "Windows",
    "audit",
    "baselines",
    "compare",
    "evaluate",
    "exact_metrics",
    "folds",
    "hits",
    "load_split",
    "rank",
    "read_network",
    "read_scores",
    "sample_negatives",
    "score",
    "split",
    "to_edge_index",
    "top_links",
    "write_pairs",
]
