"""Scoring generated molecules under a protocol, and preparing a reference for that."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable, Mapping
from typing import Union, overload

from graphgauge._base.errors import InputError, choice, several
from graphgauge._base.guards import checked
from graphgauge._base.types import PathLike
from graphgauge.evaluation.evaluator import Runs
from graphgauge.evaluation.findings import ONLY_MODEL
from graphgauge.molecules import chemnet
from graphgauge.molecules.features import describe
from graphgauge.molecules.protocols import PROTOCOLS, Column
from graphgauge.molecules.report import Report, Reports
from graphgauge.molecules.set import Molecules, MoleculesLike, as_molecules, of_canonical
from graphgauge.molecules.stored import rdkit_release
from graphgauge.report.table import listed

Models = Union[Runs, Mapping[str, Union[MoleculesLike, Runs]]]

_SETS = {
    "reference": "a reference",
    "scaffolds": "the scaffold split (scaffolds=, --scaffolds)",
    "train": "the training set (train=, --train)",
}
_NEEDS = {
    **_SETS,
    "network": "ChemNet's weights",
    "graphs": "the model's graphs (Molecules.from_graphs, --atoms)",
    "hydrogens": "graphs with explicit hydrogens",
}
#: Most tables lack these, so their absence needs no note. Missing weights have their own.
_UNSAID = {"scaffolds", "hydrogens", "network"}


@overload
def evaluate(  # type: ignore[overload-overlap]
    reference: MoleculesLike | None,
    generated: Models,
    train: MoleculesLike | None = ...,
    protocol: str = ...,
    metrics: Iterable[str] | None = ...,
    *,
    scaffolds: MoleculesLike | None = ...,
    weights: PathLike | None = ...,
) -> Reports: ...
@overload
def evaluate(
    reference: MoleculesLike | None,
    generated: MoleculesLike,
    train: MoleculesLike | None = ...,
    protocol: str = ...,
    metrics: Iterable[str] | None = ...,
    *,
    scaffolds: MoleculesLike | None = ...,
    weights: PathLike | None = ...,
) -> Report: ...
@checked
def evaluate(
    reference: MoleculesLike | None,
    generated: MoleculesLike | Models,
    train: MoleculesLike | None = None,
    protocol: str = "moses",
    metrics: Iterable[str] | None = None,
    *,
    scaffolds: MoleculesLike | None = None,
    weights: PathLike | None = None,
) -> Report | Reports:
    """The table that a line of papers reports for generated molecules.

    Args:
        reference: The test set; under ``guacamol``, the training set. Each set is a ``Molecules``
            or anything that one takes. With ``None``, only the metrics that need none are given.
        generated: A model's samples, invalid ones included; or a dict from model names to such
            sets, or to ``gg.Runs`` of them.
        train: The training set, for novelty. Under ``guacamol`` it is the reference by default.
        protocol: ``"moses"``, ``"guacamol"``, ``"digress"`` or ``"gdss"``.
        metrics: The keys to compute. By default, all that the arguments allow.
        scaffolds: MOSES's scaffold split, for a second set of FCD, SNN, Frag and Scaf.
        weights: The file of ChemNet's weights, if neither ``fcd_torch`` nor ``fcd`` is installed.

    Returns:
        A ``Report``, or ``Reports`` for a dict or ``Runs``.

    Raises:
        InputError: If a set can't be read or is empty, a reference has no valid molecule, or a
            key in ``metrics`` is unknown or needs something that was not given.

    >>> generated = ["OCC", "CCO", "CCN", "C1CC"]
    >>> evaluate(["CCO", "CCC"], generated, train=["CCO"], metrics=["valid", "novel"]).scores
    {'valid': 0.75, 'novel': 0.5}
    """
    if scaffolds is not None and protocol != "moses":
        raise InputError(f"only the protocol moses takes scaffolds, not {protocol!r}")
    sources = {"reference": reference, "scaffolds": scaffolds, "train": train}
    scorer = _Scorer(sources, protocol, metrics, weights)
    models = {ONLY_MODEL: generated} if isinstance(generated, Runs) else generated
    if not isinstance(models, Mapping):
        return scorer.report(_with_samples(models, "the generated set"))
    if not models or len(set(map(str, models))) < len(models):
        raise InputError("generated must name at least one model, and each one differently")
    # All are read first, so that a bad file is refused before the long work.
    runs = {
        str(name): [
            _with_samples(each, f"the set of {name}")
            for each in (sets.sets if isinstance(sets, Runs) else [sets])
        ]
        for name, sets in models.items()
    }
    return Reports({name: list(map(scorer.report, sets)) for name, sets in runs.items()})


def prepare(
    reference: MoleculesLike,
    protocol: str = "moses",
    metrics: Iterable[str] | None = None,
    *,
    weights: PathLike | None = None,
) -> Molecules:
    """Compute now what `evaluate` needs of a reference, so that it can be saved.

    Args:
        reference, protocol, weights: As in `evaluate`.
        metrics: The keys to prepare for. A training set needs only ``"novel"``.

    Returns:
        The set. After ``save``, its file stands in for it.

    Raises:
        InputError: As `evaluate` does.

    >>> prepare(["CCO", "CCN"], metrics=["snn", "frag"])
    <Molecules: 2 samples, 2 valid, 2 distinct>
    """
    found = as_molecules(reference)
    # A set keeps what is computed from it, so scoring any two molecules prepares it.
    scorer = _Scorer(dict.fromkeys(_SETS, found), protocol, metrics, weights)
    scorer.columns = {
        key: column
        for key, column in scorer.columns.items()
        if _SETS.keys() & column.needs and key != "nspdk"  # whose rows are not kept
    }
    scorer.report(of_canonical(["CCO", "c1ccccc1"]))
    for note in scorer.notes:
        warnings.warn(f"FCD was not prepared. {note}", stacklevel=2)
    return found


class _Scorer:
    """Holds what the columns need beside a generated set."""

    def __init__(
        self,
        sources: Mapping[str, MoleculesLike | None],
        protocol: str,
        metrics: Iterable[str] | None,
        weights: PathLike | None,
    ) -> None:
        self.protocol = choice("protocol", protocol, PROTOCOLS)
        every = PROTOCOLS[protocol].columns
        self.insists = metrics is not None
        keys = several(metrics) if self.insists else list(every)
        if not keys:
            raise InputError(f"metrics must name some of {', '.join(every)}")
        self.columns = {key: every[choice(f"a metric of {protocol}", key, every)] for key in keys}
        needs = {need for column in self.columns.values() for need in column.needs}

        self.notes: list[str] = []
        self.network = None
        if "network" in needs and (sources["reference"] is not None or self.insists):
            try:
                self.network = chemnet.load(weights)
            except InputError as cause:
                if self.insists or weights is not None:
                    raise
                self.notes.append(f"{cause}.")

        if protocol == "guacamol" and sources["train"] is None and "train" in needs:
            sources = {**sources, "train": sources["reference"]}
        read: dict[int, Molecules] = {}
        self.sets: dict[str, Molecules] = {}
        for name, source in sources.items():
            if source is not None and name in needs:
                if id(source) not in read:
                    read[id(source)] = _with_molecules(source, name)
                self.sets[name] = read[id(source)]

    def report(self, generated: Molecules) -> Report:
        graphs = generated._structures
        has_hydrogens = graphs is not None and bool((graphs.atoms == 1).any())
        given = {
            **self.sets,
            "network": self.network,
            "graphs": graphs,
            "hydrogens": graphs if has_hydrogens else None,
        }
        columns, notes = self._possible({need for need in given if given[need] is not None})
        for name, found in {"generated": generated, **self.sets}.items():
            own = [c for c in columns.values() if name == "generated" or name in c.needs]
            describe(found, [column.feature for column in own if column.feature])
        scores = {
            key: column.score(generated, *(given[need] for need in column.needs))
            for key, column in columns.items()
        }

        undefined = [columns[key].heading for key, score in scores.items() if math.isnan(score)]
        if undefined:
            notes.append(f"Too few molecules, or too few kinds, for {listed(undefined)}.")
        notes += PROTOCOLS[self.protocol].notes(generated)
        notes += [*generated.notes, *self.notes]
        for name, found in self.sets.items():
            notes += [f"{name}: {note}" for note in found.notes if note not in notes]
            if not found.valid.all():
                notes.append(f"{name}: left out {(~found.valid).sum():,} invalid.")
        sizes = {name: len(found) for name, found in {**self.sets, "generated": generated}.items()}
        reference = self.sets.get("reference")
        return Report(
            self.protocol, scores, sizes, rdkit_release(), tuple(notes), generated, reference
        )

    def _possible(self, given: set[str]) -> tuple[dict[str, Column], list[str]]:
        """The columns that have what they need, and notes on the others."""
        columns: dict[str, Column] = {}
        left_out: dict[str, list[str]] = {}
        for key, column in self.columns.items():
            lack = next((need for need in column.needs if need not in given), None)
            if lack is None:
                columns[key] = column
            elif self.insists:
                raise InputError(f"{key} needs {_NEEDS[lack]}")
            elif lack not in _UNSAID:
                left_out.setdefault(lack, []).append(column.heading)
        return columns, [
            f"For {listed(names)}, give {_NEEDS[lack]}." for lack, names in left_out.items()
        ]


def _with_samples(source: MoleculesLike, name: str) -> Molecules:
    found = as_molecules(source)
    if not len(found):
        raise InputError(f"{name} is empty")
    return found


def _with_molecules(source: MoleculesLike, name: str) -> Molecules:
    found = as_molecules(source)
    if not found.valid.any():
        raise InputError(f"{name} has no valid molecule among its {len(found):,} samples")
    return found
