import inspect
import pickle
import runpy
import statistics
from pathlib import Path

import pytest
import torch
import torch_geometric.transforms as T
from graphgauge import InputError, links
from graphgauge.compat import pyg
from graphgauge.links.splits.inputs import as_splits
from link_cases import listed, random_network
from torch_geometric import EdgeIndex, seed_everything, utils
from torch_geometric.data import Data, HeteroData

RATES, RATED, FOLLOWS = ("u", "rates", "i"), ("i", "rated", "u"), ("u", "follows", "u")


def edge_index(kind, nodes=40, density=0.12):
    index = torch.tensor(random_network(kind, nodes, density).edges.T.copy())
    return utils.to_undirected(index) if kind == "undirected" else index


def code(index):
    """A number that tells which edge an attribute belongs to, in either direction."""
    return index.min(0).values * 1000 + index.max(0).values


def pairs(index, kind="directed"):
    return listed(index.T, kind)


def layout(data):
    def describe(value):
        return (value.shape, value.dtype) if torch.is_tensor(value) else value

    return [{key: describe(value) for key, value in store.items()} for store in data.stores]


def labelled(store):
    """The positive and the negative edge index."""
    if "pos_edge_label" in store:
        none = store["edge_index"][:, :0]
        return store["pos_edge_label_index"], store.get("neg_edge_label_index", none)
    count = int((store["edge_label"] > 0).sum())
    assert (store["edge_label"][:count] > 0).all()
    return store["edge_label_index"][:, :count], store["edge_label_index"][:, count:]


def assert_sound(original, stores, kind, disjoint=False):
    edges = set(pairs(original, kind))
    messages = [set(pairs(store["edge_index"], kind)) for store in stores]
    (train, val, test), negatives = (
        [set(pairs(i, kind)) for i in side] for side in zip(*map(labelled, stores))
    )
    assert messages[1] == messages[0] | train and messages[2] == messages[1] | val
    assert messages[2] | test == edges and not messages[1] & val and not messages[2] & test
    assert not messages[0] & train if disjoint else messages[0] == train
    assert len(set.union(*negatives) - edges) == sum(map(len, negatives))


@pytest.mark.parametrize("name", pyg.__all__)
def test_signatures(name):
    ours, theirs = getattr(pyg, name), getattr(T, name, None) or getattr(utils, name)
    ours, theirs = (
        [(p.name, p.default) for p in inspect.signature(f).parameters.values()]
        for f in (ours, theirs)
    )
    assert ours == theirs


OPTIONS = [
    {},
    {"num_val": 7, "num_test": 0.0},
    {"split_labels": True, "neg_sampling_ratio": 1.5},
    {"split_labels": True, "add_negative_train_samples": False},
    {"disjoint_train_ratio": 0.3},
    {"disjoint_train_ratio": 9, "neg_sampling_ratio": 0.0},
]


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("kind", ["undirected", "directed"])
@pytest.mark.parametrize("attributes", [False, True])
def test_split_of_data(options, kind, attributes):
    index = edge_index(kind)
    data = Data(x=torch.ones(40, 2), edge_index=index, name="graph")
    if attributes:
        data.edge_attr, data.edge_label = code(index)[:, None].float(), code(index)
    before = layout(data)
    ours, theirs = (
        module.RandomLinkSplit(is_undirected=kind == "undirected", **options)(data)
        for module in (pyg, T)
    )
    assert list(map(layout, ours)) == list(map(layout, theirs)) and layout(data) == before
    for parts in (ours, theirs) if kind == "directed" else (ours,):
        assert_sound(index, [p.to_dict() for p in parts], kind, "disjoint_train_ratio" in options)
    for part in ours if attributes else ():
        assert torch.equal(part.edge_attr[:, 0].long(), code(part.edge_index))
        positives, negatives = labelled(part.to_dict())
        classes = part.pos_edge_label if "split_labels" in options else part.edge_label
        assert torch.equal(classes[: positives.size(1)], code(positives) + bool(negatives.numel()))
    if kind == "undirected":
        assert all(
            torch.equal(first, second.flip(0))
            for first, second in (p.edge_index.chunk(2, 1) for p in ours)
        )


@pytest.mark.parametrize("options", OPTIONS)
def test_split_of_hetero_data(options):
    data = HeteroData(u={"num_nodes": 40}, i={"num_nodes": 21})
    data[RATES].edge_index, data[FOLLOWS].edge_index = (
        edge_index("bipartite"),
        edge_index("undirected"),
    )
    data[RATED].edge_index = data[RATES].edge_index.flip(0)
    data[RATES].weight = data[RATED].weight = code(data[RATES].edge_index)
    options = {
        **options,
        "edge_types": [RATES, FOLLOWS],
        "rev_edge_types": [RATED, FOLLOWS],
        "is_undirected": True,
    }
    ours, theirs = (module.RandomLinkSplit(**options)(data) for module in (pyg, T))
    assert list(map(layout, ours)) == list(map(layout, theirs))
    for edge_type, kind in ((RATES, "bipartite"), (FOLLOWS, "undirected")):
        stores = [part[edge_type].to_dict() for part in ours]
        assert_sound(data[edge_type].edge_index, stores, kind, "disjoint_train_ratio" in options)
    for part in ours:
        assert torch.equal(part[RATED].edge_index, part[RATES].edge_index.flip(0))
        assert torch.equal(part[RATED].weight, code(part[RATED].edge_index))


@pytest.mark.parametrize(
    ("listing", "undirected"),
    [
        (lambda index: index, False),
        (lambda index: torch.cat([index, index], 1), False),
        (lambda index: torch.cat([index, index], 1), True),
        (lambda index: index[:, index[0] > index[1]], True),
        (lambda index: index.int(), True),
        (EdgeIndex, True),
    ],
)
@pytest.mark.parametrize("attributes", [False, True])
def test_reverses_and_repeats_neither_leak_nor_vanish(listing, undirected, attributes):
    index = listing(edge_index("undirected"))
    data = Data(
        edge_index=index,
        num_nodes=40,
        edge_weight=torch.ones(index.size(1)) if attributes else None,
    )
    parts = pyg.RandomLinkSplit(is_undirected=undirected)(data)
    assert_sound(index, [part.to_dict() for part in parts], "undirected")
    assert parts[0].edge_index.dtype == index.dtype and utils.is_undirected(
        parts[0].edge_index.long()
    )


@pytest.mark.parametrize("missing", [0, 1, 60])
@pytest.mark.parametrize("disjoint", [0.0, 1, 33])
@pytest.mark.parametrize("attributes", [False, True])
def test_an_edge_stays_with_its_reverse(missing, disjoint, attributes):
    index = edge_index("undirected")[:, missing:]
    data = Data(edge_index=index, num_nodes=40, weight=code(index) if attributes else None)
    parts = pyg.RandomLinkSplit(disjoint_train_ratio=disjoint)(data)
    messages = [set(pairs(part.edge_index, "undirected")) for part in parts]
    positives = [set(pairs(labelled(part.to_dict())[0], "undirected")) for part in parts]
    assert not any(
        seen & held for seen, held in list(zip(messages, positives))[0 if disjoint else 1 :]
    )
    assert sorted(pairs(parts[2].edge_index) + pairs(labelled(parts[2].to_dict())[0])) == pairs(
        index
    )
    assert links.audit(parts).ok


def test_symmetric_cora_less_one_entry(data):
    edges = links.read_network(data / "networks" / "cora.cites").edges
    cora = Data(edge_index=utils.to_undirected(torch.tensor(edges.T))[:, 1:], num_nodes=2708)
    ours, theirs = (links.audit(module.RandomLinkSplit()(cora)) for module in (pyg, T))
    assert ours.ok and theirs.leaked_edges > 1400


@pytest.mark.parametrize(
    "options",
    [
        {"edge_types": RATES},
        {"edge_types": RATES, "disjoint_train_ratio": 0.3},
        {"edge_types": [RATES, RATED]},
        {"edge_types": [RATES, RATED], "rev_edge_types": [RATED, RATES]},
    ],
)
def test_an_exact_reverse_is_split_with_its_relation(options):
    data, other = HeteroData(u={"num_nodes": 40}, i={"num_nodes": 21}), ("i", "shown", "u")
    data[RATES].edge_index = index = edge_index("bipartite")
    data[RATED].edge_index = index.flip(0)[:, torch.randperm(index.size(1))]
    data[RATED].own = code(data[RATED].edge_index)
    data[other].edge_index = index.flip(0)[:, ::2]
    for part in pyg.RandomLinkSplit(**options)(data):
        assert sorted(pairs(part[RATED].edge_index.flip(0))) == sorted(
            pairs(part[RATES].edge_index)
        )
        assert torch.equal(part[RATED].own, code(part[RATED].edge_index))
        assert torch.equal(part[other].edge_index, data[other].edge_index)
        if options["edge_types"] == RATES:
            assert "edge_label" not in part[RATED]
        else:
            assert torch.equal(part[RATED].edge_label_index.flip(0), part[RATES].edge_label_index)


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("kind", ["undirected", "directed", "bipartite"])
def test_the_output_of_pyg_is_read_as_a_split(options, kind):
    network = random_network(kind, 40, 0.12)
    data = Data(edge_index=edge_index(kind), num_nodes=40)
    if kind == "bipartite":
        data = HeteroData(u={"num_nodes": 40}, i={"num_nodes": 21})
        data[RATES].edge_index, options = edge_index(kind), {**options, "edge_types": RATES}
    parts = T.RandomLinkSplit(is_undirected=kind == "undirected", **options)(data)
    (split,) = as_splits(parts)
    assert repr(split.network) == repr(network)
    assert len(split.train) + len(split.val) + len(split.test) == network.num_edges
    store = parts[1][RATES] if kind == "bipartite" else parts[1].to_dict()
    assert [listed(split.val), listed(split.val_neg)] == list(map(pairs, labelled(store)))


def test_self_loops_stay_message_passing_edges():
    index = utils.add_self_loops(edge_index("undirected"), num_nodes=40)[0]
    for part in pyg.RandomLinkSplit(is_undirected=True)(Data(edge_index=index, num_nodes=40)):
        assert (part.edge_index[0] == part.edge_index[1]).sum() == 40
        assert (part.edge_label_index[0] != part.edge_label_index[1]).all()


def test_too_few_negatives_or_edges():
    data = Data(edge_index=edge_index("directed", 12, 0.8), num_nodes=12)
    with pytest.warns(UserWarning, match="not enough negative edges"):
        parts = pyg.RandomLinkSplit()(data)
    assert sum(len(part.edge_label) for part in parts) == 12 * 11
    with pytest.raises(ValueError, match="Insufficient number of edges"):
        pyg.RandomLinkSplit(0.5, 0.6)(data)


class Draws(torch.utils.data.Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, _):
        index = torch.randint(3000, (2, 100_000), generator=torch.Generator().manual_seed(0))
        transform = pickle.loads(
            pickle.dumps(T.Compose([T.ToUndirected(), pyg.RandomLinkSplit(is_undirected=True)]))
        )
        test = transform(Data(edge_index=index, num_nodes=3000))[2]
        samples = (
            test.edge_label_index,
            pyg.negative_sampling(index),
            pyg.structured_negative_sampling(index)[2],
        )
        return tuple(int(sample.sum()) for sample in samples)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("workers", [0, 2])
def test_pyg_seeding_fixes_results_inside_compose_and_workers(workers):
    def run(seed):
        seed_everything(seed)
        return [
            tuple(item) for item in torch.utils.data.DataLoader(Draws(), None, num_workers=workers)
        ]

    first = run(1)
    assert run(1) == first and all(len(set(column)) == 8 for column in zip(*first, *run(2)))
    assert isinstance(pyg.RandomLinkSplit(), T.BaseTransform)


@pytest.mark.parametrize("count", [None, 0, 11, 0.5, 10_000])
@pytest.mark.parametrize("kind", ["undirected", "directed", "bipartite"])
def test_negative_sampling(kind, count):
    index, size = edge_index(kind), (40, 21) if kind == "bipartite" else 40
    seed_everything(0)
    ours = pyg.negative_sampling(index, size, count, force_undirected=kind != "directed")
    assert len(set(pairs(ours)) - set(pairs(index))) == ours.size(1) and ours.is_contiguous()
    if count != 0:
        theirs = utils.negative_sampling(index, size, count, force_undirected=kind != "directed")
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        assert count != 10_000 or set(pairs(ours)) == set(pairs(theirs))
    assert ours.dtype == torch.long and (kind != "undirected" or utils.is_undirected(ours))


@pytest.mark.parametrize("count", [None, 6, 0.5, 10_000])
@pytest.mark.parametrize("kind", ["undirected", "directed", "bipartite"])
def test_batched_negative_sampling(kind, count):
    one, sizes = edge_index(kind), torch.tensor([[40], [21 if kind == "bipartite" else 40]])
    index = torch.cat([one, one[:, :-4] + sizes], dim=1)
    sides = tuple(torch.arange(2).repeat_interleave(size) for size in sizes)
    arguments = (
        index,
        sides if kind == "bipartite" else sides[0],
        count,
        "sparse",
        kind == "undirected",
    )
    seed_everything(0)
    ours, theirs = (module.batched_negative_sampling(*arguments) for module in (pyg, utils))
    assert torch.equal(sides[0][ours[0]], sides[1][ours[1]])
    assert len(set(pairs(ours)) - set(pairs(index))) == ours.size(1)
    if (kind, count) != ("undirected", 10_000):
        assert torch.equal(sides[0][ours[0]], sides[0][theirs[0]])


def test_a_batch_need_not_list_its_edges_in_order():
    drawn = pyg.batched_negative_sampling(
        torch.tensor([[3, 0], [4, 1]]), torch.tensor([0, 0, 0, 1, 1, 1]), 99
    )
    assert drawn.size(1) == 10 and not {(3, 4), (0, 1)} & set(pairs(drawn))


@pytest.mark.parametrize("loops", [False, True])
def test_structured_negative_sampling(loops):
    index = edge_index("directed", 7, 0.4).repeat(1, 200)
    seed_everything(0)
    ours, theirs = (module.structured_negative_sampling(index, 7, loops) for module in (pyg, utils))
    assert torch.equal(torch.stack(ours[:2]), index)
    assert set(pairs(torch.stack(ours[::2]))) == set(pairs(torch.stack(theirs[::2])))


def test_structured_negative_sampling_with_two_sides():
    index = torch.tensor([[0, 1, 3], [0, 2, 1]]).repeat(1, 100)
    sources, _, drawn = pyg.structured_negative_sampling(index, (4, 3))
    expected = {(a, b) for a in (0, 1, 3) for b in range(3)} - set(pairs(index))
    assert set(pairs(torch.stack([sources, drawn]))) == expected


def test_a_batch_with_an_entry_for_each_edge_is_refused():
    one = edge_index("undirected")
    index, batch = torch.cat([one, one + 40], 1), torch.arange(2).repeat_interleave(40)
    with pytest.raises(InputError, match="batch must"):
        pyg.batched_negative_sampling(index, batch[index[0]])


def test_the_centre_of_a_star_is_an_error_and_not_a_hang():
    with pytest.raises(InputError, match="no negative"):
        pyg.structured_negative_sampling(
            torch.tensor([[0, 0], [1, 2]]), contains_neg_self_loops=False
        )


def test_the_gcn_example_agrees_within_the_spread_between_seeds(data):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "gcn_link_prediction.py"))
    cora = example["load"](data / "networks" / "cora.cites")
    theirs, ours = (
        [example["train_and_test"](cora, example[tools], seed) for seed in range(5)]
        for tools in ("original_tools", "graphgauge_tools")
    )
    assert min(ours) > 0.65
    assert abs(statistics.mean(ours) - statistics.mean(theirs)) < 2 * statistics.stdev(theirs)


def with_reverse(missing=0, extra=0):
    data = HeteroData(u={"num_nodes": 40}, i={"num_nodes": 21})
    data[RATES].edge_index = index = edge_index("bipartite")
    others = links.sample_negatives(random_network("bipartite", 40, 0.12), extra)
    data[RATED].edge_index = torch.cat([index[:, missing:], torch.tensor(others).T], 1).flip(0)
    data[RATED].own = code(data[RATED].edge_index)
    return data


@pytest.mark.parametrize("missing", [0, 1])
def test_audit_sees_held_out_edges_in_a_reverse_relation(missing):
    parts = T.RandomLinkSplit(edge_types=RATES)(with_reverse(missing))
    held_out = sum(int(part[RATES].edge_label.sum()) for part in parts[1:])
    assert held_out - missing <= links.audit(parts).leaked_edges <= held_out
    named = T.RandomLinkSplit(edge_types=RATES, rev_edge_types=RATED)(with_reverse(missing))
    assert links.audit(named).ok
    apart = T.RandomLinkSplit(edge_types=[RATES, RATED])(with_reverse(missing))
    assert links.audit(apart).leaked_edges > held_out / 2


@pytest.mark.parametrize(("missing", "extra"), [(1, 0), (0, 3), (4, 4)])
@pytest.mark.parametrize("types", [RATES, [RATES, RATED]])
@pytest.mark.parametrize("disjoint", [0.0, 0.3])
def test_a_nearly_exact_reverse_loses_just_the_hidden_edges(missing, extra, types, disjoint):
    data = with_reverse(missing, extra)
    parts = pyg.RandomLinkSplit(edge_types=types, disjoint_train_ratio=disjoint)(data)
    reverses = set(pairs(data[RATED].edge_index.flip(0)))
    for part in parts:
        hidden = set(pairs(data[RATES].edge_index)) - set(pairs(part[RATES].edge_index))
        assert sorted(pairs(part[RATED].edge_index.flip(0))) == sorted(reverses - hidden)
        assert torch.equal(part[RATED].own, code(part[RATED].edge_index))
        if types != RATES:
            ours, theirs = labelled(part[RATES]), labelled(part[RATED])
            assert set(pairs(theirs[0].flip(0))) == set(pairs(ours[0])) & reverses
            assert torch.equal(theirs[1].flip(0), ours[1])
    assert links.audit(parts).ok
