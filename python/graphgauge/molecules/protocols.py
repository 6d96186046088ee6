"""The columns of each line of papers. docs/molecules.md defines them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Callable, NamedTuple

from graphgauge.molecules import figures, guacamol
from graphgauge.molecules.chemnet import ChemNet
from graphgauge.molecules.set import Molecules, of_canonical
from graphgauge.molecules.structures import Structures
from graphgauge.molecules.workers import each


class Column(NamedTuple):
    """One figure of a table."""

    heading: str
    #: Takes the generated set, then what ``needs`` names.
    score: Callable[..., float]
    #: Any of reference, scaffolds, train, network, graphs and hydrogens.
    needs: tuple[str, ...] = ()
    #: What it takes from RDKit of each of its sets, so that one pass can serve all columns.
    feature: str | None = None
    higher_is_better: bool = True
    is_share: bool = False


class Protocol(NamedTuple):
    title: str
    columns: Mapping[str, Column]
    #: Says where the samples do not let it follow its papers.
    notes: Callable[[Molecules], Iterator[str]]
    #: Whether its papers print shares as percentages.
    percent: bool = False


def _share(
    heading: str, score: Callable[..., float], *needs: str, feature: str | None = None
) -> Column:
    return Column(heading, score, needs, feature, is_share=True)


def _distance(
    heading: str, score: Callable[..., float], *needs: str, feature: str | None = None
) -> Column:
    return Column(heading, score, needs, feature, higher_is_better=False)


def _moses_against(other: str, key: str, mark: str) -> dict[str, Column]:
    fcd = partial(figures.fcd, convention="fcd_torch")
    frag, scaf = (partial(figures.cosine, name=name) for name in ("fragments", "scaffold"))
    return {
        f"fcd{key}": _distance(f"FCD{mark}", fcd, other, "network"),
        f"snn{key}": Column(f"SNN{mark}", figures.snn, (other,), "morgan1024"),
        f"frag{key}": Column(f"Frag{mark}", frag, (other,), "fragments"),
        # Papers after DiGress print it as a percentage, as they do the shares.
        f"scaf{key}": _share(f"Scaf{mark}", scaf, other, feature="scaffold"),
    }


def _moses_diversity(heading: str, power: int) -> Column:
    return Column(heading, partial(figures.internal_diversity, power=power), (), "morgan1024")


def _moses_property(heading: str, name: str) -> Column:
    return _distance(heading, partial(figures.wasserstein, name=name), "reference", feature=name)


def _moses_novel(generated: Molecules, train: Molecules) -> float:
    return figures.novel(generated, train._distinct)


def _moses_notes(generated: Molecules) -> Iterator[str]:
    count = generated.valid.sum()
    if 0 < count < 10_000:
        yield f"With {count:,} valid molecules, Unique@k uses them all where k is larger."


def _guacamol_notes(generated: Molecules) -> Iterator[str]:
    if guacamol.runs_short(generated):
        yield (
            f"GuacaMol draws until it has {guacamol.SIZE:,} valid, distinct molecules. These "
            "samples ran out first, so the metrics are over fewer."
        )


def _by_rule(found: Molecules, rule: str) -> Molecules:
    """The molecules that a rule of `building` makes of a set's graphs, or a set without any."""
    structures = found._structures
    if structures is None:
        return found

    def build() -> Molecules:
        smiles, counts = structures.read(rule)
        if rule == "relaxed":
            # DiGress never parses these, so their explicit hydrogens tell them apart.
            return of_canonical(smiles)
        view = Molecules(smiles)
        view._kept["intact"] = view.valid & counts.astype(bool)
        return view

    return found._view(rule, build)


def _samples(generated: Molecules, rule: str) -> Molecules:
    """What each sample stands for under DiGress's or GDSS's rule: one fragment."""
    from graphgauge.molecules import chemistry

    if generated._structures is not None:
        return _by_rule(generated, rule)

    def cut() -> Molecules:
        broken = [smiles for smiles in generated._distinct if "." in smiles]
        if rule == "corrected":
            pieces = [max(smiles.split("."), key=len) for smiles in broken]
        else:
            pieces = each("Fragments", chemistry.largest_fragment, broken, 1e-4)
        kept = dict(zip(broken, Molecules(pieces)))
        return of_canonical(smiles and kept.get(smiles, smiles) for smiles in generated)

    return generated._view(f"{rule} fragments", cut)


def _unique(generated: Molecules, rule: str) -> float:
    return figures.unique(_samples(generated, rule))


def _digress_novel(generated: Molecules, train: Molecules) -> float:
    def parsed(found: Molecules) -> Molecules:
        return found._view("parsed", lambda: Molecules(found._distinct))

    known = parsed(_by_rule(train, "relaxed")) if train._structures else train
    distinct, seen = parsed(_samples(generated, "relaxed")), set(known._distinct)
    # DiGress builds its training SMILES from graphs, which have no stereochemistry.
    seen.update(guacamol.flat(known)._distinct)
    return figures.ratio(sum(smiles not in seen for smiles in distinct), len(distinct))


def _digress_valid(generated: Molecules) -> float:
    return float(generated._kept.get("sanitised", generated.valid).mean())


def _digress_relaxed_valid(generated: Molecules, _: Structures) -> float:
    return figures.valid(_by_rule(generated, "relaxed"))


def _digress_fcd(generated: Molecules, reference: Molecules, network: ChemNet) -> float:
    samples = generated if generated._structures else _samples(generated, "relaxed")
    return figures.fcd(samples, reference, network, "fcd")


def _digress_notes(generated: Molecules) -> Iterator[str]:
    if generated._structures is None:
        yield "SMILES can't be given charges, so Unique and Novel are over the valid molecules."


def _gdss_valid(generated: Molecules) -> float:
    if generated._structures is None:
        return figures.valid(generated)
    return float(_by_rule(generated, "corrected")._kept["intact"].mean())


def _gdss_novel(generated: Molecules, train: Molecules) -> float:
    return figures.novel(_samples(generated, "corrected"), _by_rule(train, "corrected")._distinct)


def _gdss_fcd(generated: Molecules, reference: Molecules, network: ChemNet) -> float:
    sides = _samples(generated, "corrected"), _by_rule(reference, "corrected")
    return figures.fcd(*sides, network, "fcd_torch")


def _gdss_nspdk(generated: Molecules, reference: Molecules) -> float:
    return figures.nspdk(_samples(generated, "corrected"), _by_rule(reference, "corrected"))


def _gdss_notes(generated: Molecules) -> Iterator[str]:
    if generated._structures is None:
        yield (
            "Valid is the fraction of SMILES that parse. If they were corrected before they were "
            "saved, only the model's graphs can give validity without correction."
        )


_MOSES = {
    "valid": _share("Valid", figures.valid),
    "unique@1000": _share("Unique@1k", partial(figures.unique, first=1000)),
    "unique@10000": _share("Unique@10k", partial(figures.unique, first=10_000)),
    **_moses_against("reference", "", ""),
    **_moses_against("scaffolds", "_sf", "/SF"),
    "int_div": _moses_diversity("IntDiv", 1),
    "int_div2": _moses_diversity("IntDiv2", 2),
    "filters": _share("Filters", figures.filters, feature="filters"),
    "novel": _share("Novel", _moses_novel, "train"),
    "logp": _moses_property("logP", "logp"),
    "sa": _moses_property("SA", "sa"),
    "qed": _moses_property("QED", "qed"),
    "weight": _moses_property("Weight", "weight"),
}
_GUACAMOL = {
    "valid": _share("Valid", guacamol.valid),
    "unique": _share("Unique", guacamol.unique),
    "novel": _share("Novel", guacamol.novel, "train"),
    "kl_score": _share("KL score", guacamol.kl_score, "reference"),
    "fcd_score": _share("FCD score", guacamol.fcd_score, "reference", "network"),
}
_DIGRESS = {
    "valid": _share("Valid", _digress_valid),
    "relaxed_valid": _share("Relaxed valid", _digress_relaxed_valid, "graphs"),
    "unique": _share("Unique", partial(_unique, rule="relaxed")),
    "novel": _share("Novel", _digress_novel, "train"),
    "atom_stable": _share("Atom stable", lambda _, graphs: graphs.stability()[0], "hydrogens"),
    "mol_stable": _share("Mol stable", lambda _, graphs: graphs.stability()[1], "hydrogens"),
    "fcd": _distance("FCD", _digress_fcd, "reference", "network"),
}
_GDSS = {
    "valid": _share("Valid", _gdss_valid),
    "unique": _share("Unique", partial(_unique, rule="corrected")),
    "novel": _share("Novel", _gdss_novel, "train"),
    "nspdk": _distance("NSPDK", _gdss_nspdk, "reference"),
    "fcd": _distance("FCD", _gdss_fcd, "reference", "network"),
}
PROTOCOLS = {
    "moses": Protocol("MOSES", _MOSES, _moses_notes),
    "guacamol": Protocol("GuacaMol", _GUACAMOL, _guacamol_notes),
    "digress": Protocol("DiGress", _DIGRESS, _digress_notes, percent=True),
    "gdss": Protocol("GDSS", _GDSS, _gdss_notes, percent=True),
}
