"""DiGress's own ``is_sbm_graph``, taken from a checkout and run as it is, with what it fitted."""

from __future__ import annotations

import ast
import hashlib
import json
from pathlib import Path
from unittest import mock

import graph_tool.all as gt
import networkx as nx
import numpy as np
from scipy.stats import chi2


def load_test(checkout):
    """The function alone, since its module also imports torch, wandb and more."""
    path = Path(checkout) / "src" / "analysis" / "spectre_utils.py"
    module = ast.parse(path.read_text(encoding="utf-8"))
    module.body = [node for node in module.body if getattr(node, "name", "") == "is_sbm_graph"]
    names = {"gt": gt, "np": np, "nx": nx, "chi2": chi2}
    exec(compile(module, str(path), "exec"), names)
    return names["is_sbm_graph"]


def run(test, matrix, seed):
    """One verdict, with the 100 refinement steps that the papers use, and the fit behind it."""
    gt.seed_rng(seed)
    np.random.seed(seed)
    minimise, states = gt.minimize_blockmodel_dl, []

    def watched(graph):
        states.append(minimise(graph))
        return states[-1]

    with mock.patch.object(gt, "minimize_blockmodel_dl", watched):
        valid = test(nx.from_numpy_array(matrix), refinement_steps=100)
    (state,) = states  # refined in place
    blocks = np.unique(state.get_blocks().a, return_inverse=True)[1]
    return {"valid": bool(valid), "length": state.entropy(), "blocks": blocks.tolist()}


def tail_probability(test, matrix, blocks, **densities):
    """What the function gives with ``strict=False`` when its fit finds ``blocks``."""

    def given(graph):
        return gt.BlockState(graph, b=graph.new_vp("int", vals=blocks))

    with mock.patch.object(gt, "minimize_blockmodel_dl", given):
        return test(nx.from_numpy_array(matrix), strict=False, refinement_steps=0, **densities)


def cached_runs(test, matrices, path):
    """For each graph, two runs, and a third if they differ. They are kept in the file ``path``."""
    path.touch()
    known = dict(json.loads(line) for line in path.read_text().splitlines())
    for matrix in matrices:
        key = f"{gt.__version__} {hashlib.sha256(np.packbits(matrix).tobytes()).hexdigest()}"
        if key not in known:
            first, second = known[key] = [run(test, matrix, seed) for seed in (1, 2)]
            if first["valid"] != second["valid"]:
                known[key].append(run(test, matrix, 3))
            with path.open("a") as lines:
                print(json.dumps([key, known[key]]), file=lines)
        yield known[key]
