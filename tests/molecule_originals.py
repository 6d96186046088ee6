"""The originals' own code, from the folder that GRAPHGAUGE_ORIGINALS names.

It holds `moses` and `guacamol` from their wheels, and checkouts named `DiGress` and `GDSS`. Only
what their libraries have since dropped or changed is put back.
"""

import importlib
import os
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np

FOLDER = Path(os.environ.get("GRAPHGAUGE_ORIGINALS", "originals")).resolve()


def _imported(name, root):
    with mock.patch.object(sys, "path", [str(root), *sys.path]):
        return importlib.import_module(name)


def moses():
    import pandas as pd
    from scipy.spatial.distance import cosine

    def append(first, second, sort):
        return pd.concat([first, second], sort=sort)

    sys.modules["rdkit.six"] = SimpleNamespace(iteritems=dict.items)
    np.row_stack = np.vstack
    with mock.patch.object(pd.DataFrame, "append", append, create=True):
        package = _imported("moses", FOLDER)
    # SciPy now multiplies whole numbers as they are. They overflow, and Frag comes out as 1.
    package.metrics.metrics.cos_distance = lambda a, b: cosine(a.astype(float), b.astype(float))
    return package


def guacamol(module):
    import scipy

    np.row_stack = np.vstack
    with mock.patch.object(scipy, "histogram", np.histogram, create=True):
        return _imported(f"guacamol.{module}", FOLDER)


def digress():
    sys.modules.setdefault("wandb", SimpleNamespace(run=None))
    return _imported("rdkit_functions", FOLDER / "DiGress" / "src" / "analysis")


def gdss(folder, module):
    sys.modules.setdefault("pyemd", SimpleNamespace())
    return _imported(f"{folder}.{module}", FOLDER / "GDSS")
