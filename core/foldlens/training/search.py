"""Fit the model of likeness that search and clustering use, on the val split against train."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from foldlens.base.arrays import Floats, Indices
from foldlens.base.output import make_folder, write_file
from foldlens.base.tables import Row, read_table
from foldlens.domains.chopping import parse_chopping
from foldlens.search.encoder import Encoding
from foldlens.search.entries import Entries
from foldlens.search.library import DomainRecord, Library, open_library, save_library
from foldlens.search.likeness import CARD, Likeness, cosines, match_any
from foldlens.search.ranking import SHORTLIST, highest, rank
from foldlens.structure.reading import read_structure

_FELLOWS = 24  # a val domain's nearest others in val, which the encoder never saw either
_UNRELATED_WEIGHT = 0.3
_TAIL = 20  # pairs: beyond the score that only so many reach, the chance is extrapolated


@dataclass(frozen=True, eq=False)
class Domains:
    """The first CATH domain of each sequence group, in some splits."""

    library: Library
    superfamilies: np.ndarray
    topologies: np.ndarray


def read_domains(corpus: Path, cache: Path, *splits: str) -> Domains:
    """Each split is encoded once, and kept in the folder `cache`."""
    firsts: dict[str, Row] = {}
    for row in read_table(corpus / "cath.tsv", ("file", "chopping", "label", "group")).rows:
        firsts.setdefault(row["group"], row)
    for split in splits:
        if not (path := cache / f"{split}.fllib").exists():
            parts = []
            for row in (each for each in firsts.values() if each["split"] == split):
                chain = read_structure(corpus / row["file"]).chain(row["chain"])
                where = row["file"], row["chain"], row["id"], row["chopping"]
                domain = chain.take(parse_chopping(row["chopping"], chain).rows(0))
                parts.append(
                    Library.of(
                        [(DomainRecord(*where, chain.key, row["label"], row["file"]), domain)]
                    )
                )
            save_library(path, parts)
    library = Library.joined([open_library(cache / f"{split}.fllib") for split in splits])
    labels = [record.label for record in library.records()]
    return Domains(library, np.array(labels), np.array([x.rpartition(".")[0] for x in labels]))


def fit_likeness(queries: Domains, targets: Domains) -> Likeness:
    encodings = [queries.library.encoding(entry) for entry in range(len(queries.library))]
    terms, related, weights = [], [], []
    for entry, encoding in enumerate(encodings):
        own = queries.library.entries.embeddings[entry]
        for others, count in ((targets, SHORTLIST), (queries, _FELLOWS)):
            found, measured = _nearest(
                others.library.entries, encoding, own, count, others is queries
            )
            same = others.superfamilies[found] == queries.superfamilies[entry]
            balanced = np.where(same, max(same.sum(), 1) ** -0.5, _UNRELATED_WEIGHT)
            terms.append(measured)
            related.append(same)
            weights.append(np.ones(len(same)) if others is queries else balanced)
    fitted = LogisticRegression(C=10, max_iter=2000)
    fitted.fit(np.vstack(terms), np.concatenate(related), np.concatenate(weights))
    shortlisted = np.vstack(terms[::2])
    line = np.polyfit(shortlisted[:, -1], fitted.decision_function(shortlisted), 1)
    likeness = Likeness(_rounded([*fitted.coef_[0], *fitted.intercept_]), _rounded(line), [], [])

    unrelated = []
    for encoding, topology in zip(encodings, queries.topologies, strict=True):
        ranking = rank(targets.library.entries, encoding, len(targets.library), likeness)
        unrelated.append(ranking.scores[targets.topologies[ranking.entries] != topology])
    return replace(likeness, **_tail(np.sort(np.concatenate(unrelated))[::-1]))


def _nearest(
    entries: Entries, query: Encoding, own: np.ndarray, count: int, holds_query: bool
) -> tuple[Indices, Floats]:
    near = cosines(entries.embeddings, own)
    found = highest(near, count + holds_query)[int(holds_query) :]
    matches, rows = match_any(entries, query, found)
    return found, np.column_stack([matches.measures[rows], near[found]])


def _tail(falling: Floats) -> dict[str, list[float]]:
    """Scores by the share of pairs that reach them, carried on to 1 as the last decade runs."""
    counts = np.unique(np.geomspace(min(_TAIL, len(falling) / 10), len(falling), 24).astype(int))[
        ::-1
    ]
    scores, logs = falling[counts - 1], np.log10(counts / len(falling))
    slope = np.polyfit(scores[-5:], logs[-5:], 1)[0]
    end = logs[-1] + slope * max(1 - scores[-1], 0)
    return {
        "scores": _rounded([*scores, max(1, scores[-1])]),
        "log_chances": _rounded([*logs, end]),
    }


def _rounded(values: Sequence[float] | Floats) -> list[float]:
    return [round(float(value), 4) for value in values]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m foldlens.training.search", description=__doc__)
    parser.add_argument("corpus", type=Path, help="holds cath.tsv and its structures")
    parser.add_argument("folder", type=Path, help="gets the card, and the encoded domains")
    args = parser.parse_args(arguments)
    make_folder(args.folder)
    queries, targets = (read_domains(args.corpus, args.folder, each) for each in ("val", "train"))
    card = {
        "format_version": 1,
        "name": "Likeness of two domains, for search and clustering",
        "recipe": "python -m foldlens.training.search CORPUS FOLDER",
        "data": f"{len(queries.library):,} val domains against {len(targets.library):,} train "
        "domains and each other, one for each group at 35% sequence identity.",
        "credit": "Coordinates: the wwPDB's depositors (CC0). Labels: the CATH team (CATH-B of "
        "February 2020; CC BY 4.0).",
        "model": asdict(fit_likeness(queries, targets)),
    }
    write_file(args.folder / CARD.name, json.dumps(card, indent=1) + "\n")


if __name__ == "__main__":
    main()
