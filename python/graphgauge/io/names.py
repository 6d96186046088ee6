"""What the words in a table mean: numbers, true labels, and usual names of columns."""

from __future__ import annotations

import re

_NUMBER = r"(?ai)[-+−]?((\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|inf|infinity)"
_TRUTHS = {
    **dict.fromkeys(["true", "t", "yes", "y", "pos", "positive", "edge"], True),
    **dict.fromkeys(["false", "f", "no", "n", "neg", "negative", "nonedge"], False),
}


def is_number(text: str) -> bool:
    return (text.isdigit() and text.isascii()) or re.fullmatch(_NUMBER, text) is not None


def as_float(number: str) -> float:
    return float(number.replace(",", ".").replace("−", "-"))


def truth(label: object) -> bool | None:
    """Whether a label marks an edge or a negative, if it does either."""
    text = str(label)
    if is_number(text):
        return {1.0: True, 0.0: False, -1.0: False}.get(as_float(text))
    return _TRUTHS.get(simplified(text))


def simplified(name: str) -> str:
    """A name without case, spaces or punctuation, as in the lists below."""
    return "".join(filter(str.isalnum, name.casefold()))


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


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
TIME_NAMES = _names("time timestamp date datetime year ts createdat")
WEIGHT_NAMES = _names("weight rating value count score")
RELATION_NAMES = _names("relation rel relationid relationtype predicate edgetype etype")
#: A table with all three of these is a list of typed edges.
TRIPLE_NAMES = [("head", "relation", "tail"), ("subject", "predicate", "object")]
LABEL_NAMES = _names("label labels y ytrue truth truelabel actual class isedge edgelabel")
SCORE_NAMES = _names("score scores yscore ypred pred prediction prob probability")
#: Columns that are about an edge, but are neither one of its ends nor a model's score.
EXTRA_NAMES = TIME_NAMES | _names("weight index id edgeid type sign rating fold split")
OTHER_NAMES = EXTRA_NAMES.union(
    LABEL_NAMES - {"y"}, SCORE_NAMES, WEIGHT_NAMES, RELATION_NAMES, ["interaction"]
)
#: Scores that are whole numbers, as ids are.
COUNT_NAMES = _names("cn pa degree commonneighbors commonneighbours preferentialattachment")
#: Ends that are known only when they stand side by side and hold whole numbers.
PAIR_NAMES = _pairs("left/right i/j row/col row/column first/second start/end n1/n2 v1/v2")
KNOWN_NAMES = OTHER_NAMES.union(*END_NAMES, *TRIPLE_NAMES)
