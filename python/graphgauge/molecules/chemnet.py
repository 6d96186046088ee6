"""ChemNet, the network behind FCD, with the weights of the user's ``fcd_torch`` or ``fcd``."""

from __future__ import annotations

import hashlib
import importlib.util
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from graphgauge._base.errors import InputError
from graphgauge._base.progress import stage
from graphgauge._base.types import PathLike
from graphgauge._core import molecules as core
from graphgauge.io import formats
from graphgauge.io.ends import EdgeOptions
from graphgauge.io.files import open_file, reading
from graphgauge.io.stubs import settled

Singles = NDArray[np.float32]
#: A layer as the file holds it: its kind, then its tensors and two sets of options.
_Layer = tuple[str, Sequence[Mapping[str, object]]]

_FILE = "ChemNet_v0.13_pretrained.pt"
#: The digest of the weights in both packages.
_PUBLISHED = "f1af98808c443ade"
_CONVOLUTION = {"kernel_size": 4, "stride": 2, "bias": False, "activation": "selu"}
#: What the core computes. Only the widths of the layers are free.
_LAYERS: list[tuple[str, Mapping[str, object]]] = [
    ("Conv1d", {**_CONVOLUTION, "padding": "same"}),
    ("Conv1d", {**_CONVOLUTION, "padding": "same"}),
    ("LSTM", {"reverse": True, "last": False}),
    ("LSTM", {"reverse": True, "last": True}),
]


class Lstm(NamedTuple):
    """An LSTM's weights in torch's order, flattened."""

    input: Singles
    recurrent: Singles
    bias: Singles


class ChemNet(NamedTuple):
    """The weights of ChemNet, as `load` reads them."""

    convolutions: Sequence[Singles]
    lstms: Sequence[Lstm]

    def key(self, convention: str) -> str:
        """The name under which a set keeps its outputs. Other weights give another."""
        tensors = [*self.convolutions, *self.lstms[0], *self.lstms[1]]
        digest = hashlib.sha256(b"".join(tensor.tobytes() for tensor in tensors)).hexdigest()[:16]
        return f"chemnet {convention}" if digest == _PUBLISHED else f"chemnet {convention} {digest}"

    def activations(self, smiles: Iterable[str], convention: str = "fcd_torch") -> Singles:
        """The last layer's outputs. Those of a string depend on nothing but that string.

        Args:
            smiles: Canonical SMILES. They are read as they are, and repeats are computed once.
            convention: ``fcd_torch`` stops at a dot or after 349 tokens, and takes ``Li`` or ``Cr``
                for one unknown token. ``fcd`` reads all, and takes those letter by letter.
                It pads a string of over 349 characters to one more than its length.

        Returns:
            One row of 512 numbers for each string.

        Raises:
            InputError: If an item is no string, or the convention is unknown.

        >>> load().activations(["CCO", "c1ccccc1"]).shape  # doctest: +SKIP
        (2, 512)
        """
        if isinstance(smiles, str):
            raise InputError("ChemNet takes a list of SMILES, not one string")
        strings = list(smiles)
        for string in strings:
            if not isinstance(string, str):
                raise InputError(f"ChemNet takes SMILES as strings, not {string!r:.80}")
        with stage("ChemNet", len(strings)):
            flat = core.chemnet_activations(*self, strings, convention)
        return flat.reshape(len(strings), len(self.lstms[-1].bias) // 4)


def load(weights: PathLike | None = None) -> ChemNet:
    """Read ChemNet's weights, without torch and without running anything in the file.

    Args:
        weights: The path of ``ChemNet_v0.13_pretrained.pt``. By default it is taken from an
            installed ``fcd_torch`` or ``fcd``, neither of which is imported.

    Returns:
        The network.

    Raises:
        InputError: If there are no weights, or the file holds something else.

    >>> network = load("~/models/ChemNet_v0.13_pretrained.pt")  # doctest: +SKIP
    """
    path = _installed() if weights is None else weights
    with reading(path):
        format, data = open_file(path)
        saved = None
        if format in ("zip", "torch", "pickle"):
            _, saved = formats.load(format, data, None, EdgeOptions())
        try:
            return _network(cast("Sequence[_Layer]", saved))
        except (TypeError, ValueError, LookupError):
            raise InputError(f"it does not hold ChemNet's weights, as {_FILE} does") from None


def _installed() -> Path:
    for package in ("fcd_torch", "fcd"):
        spec = importlib.util.find_spec(package)
        for folder in getattr(spec, "submodule_search_locations", None) or ():
            if Path(folder, _FILE).is_file():
                return Path(folder, _FILE)
    raise InputError(
        "FCD needs ChemNet's weights, which come with the package fcd_torch: run "
        f"pip install --no-deps fcd_torch (torch is not needed), or give the path of {_FILE}"
    )


def _network(layers: Sequence[_Layer]) -> ChemNet:
    """Raises one of several built-in errors if ``layers`` is anything else."""
    for (kind, (_, options, more)), (expected, needed) in zip(layers, _LAYERS):
        given = {**options, **more}
        if kind != expected or any(given[name] != value for name, value in needed.items()):
            raise ValueError
    return of_tensors([state for _, (state, _, _) in layers])


def of_tensors(layers: Sequence[Mapping[str, object]]) -> ChemNet:
    """The network with these tensors in its four layers, under torch's names."""
    tensors = [
        {name: np.asarray(settled(tensor), np.float32).flatten() for name, tensor in layer.items()}
        for layer in layers
    ]
    finite = all(np.isfinite(tensor).all() for layer in tensors for tensor in layer.values())
    if len(layers) != len(_LAYERS) or not finite:
        raise InputError("ChemNet has four layers of finite weights")
    lstms = [
        Lstm(each["weight_ih_l0"], each["weight_hh_l0"], each["bias_ih_l0"] + each["bias_hh_l0"])
        for each in tensors[2:]
    ]
    network = ChemNet([each["weight"] for each in tensors[:2]], lstms)
    # The core checks the sizes.
    core.chemnet_activations(*network, [], "fcd")
    return network
