"""Column names that say what a column holds, without case, spaces or punctuation."""

from __future__ import annotations


def _pairs(text: str) -> list[tuple[str, str]]:
    return [(pair.partition("/")[0], pair.partition("/")[2]) for pair in text.split()]


def _with_ids(pairs: list[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(a + end, b + end) for end in ("", "id", "node", "nodeid", "name") for a, b in pairs]


#: Ends whose ids are numbered apart, so that the network is bipartite.
SIDE_NAMES = _with_ids(_pairs("user/item user/movie user/product customer/product author/paper"))
#: The source and the target, the likeliest first.
END_NAMES = [
    *_with_ids(_pairs("source/target src/dst from/to source/destination src/dest src/tgt")),
    *_pairs("node1/node2 nodea/nodeb id1/id2 protein1/protein2 gene1/gene2 genea/geneb"),
    *_pairs("user1/user2 head/tail sender/receiver sender/recipient citing/cited u/v"),
    *SIDE_NAMES,
]
TIME_NAMES = frozenset(["time", "timestamp", "date", "datetime", "year", "ts", "createdat"])
LABEL_NAMES = frozenset(
    [
        "label",
        "labels",
        "y",
        "ytrue",
        "truth",
        "truelabel",
        "actual",
        "class",
        "isedge",
        "edgelabel",
    ]
)
SCORE_NAMES = frozenset(
    ["score", "scores", "yscore", "ypred", "pred", "prediction", "prob", "probability"]
)
#: Columns that are about an edge, but are neither one of its ends nor a model's score.
EXTRA_NAMES = TIME_NAMES | {
    "weight",
    "index",
    "id",
    "edgeid",
    "type",
    "sign",
    "rating",
    "fold",
    "split",
}
OTHER_NAMES = (
    EXTRA_NAMES
    | (LABEL_NAMES - {"y"})
    | SCORE_NAMES
    | {"value", "count", "relation", "interaction"}
)
#: Scores that are whole numbers, as ids are.
COUNT_NAMES = frozenset(
    ["cn", "pa", "degree", "commonneighbors", "commonneighbours", "preferentialattachment"]
)
#: Ends that are known only when they stand side by side and hold whole numbers.
PAIR_NAMES = _pairs("left/right i/j row/col row/column first/second start/end n1/n2 v1/v2")
KNOWN_NAMES = OTHER_NAMES.union(*END_NAMES)
