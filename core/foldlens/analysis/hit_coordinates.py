"""The coordinates of a built-in hit, which the package knows only by entry, chain and range."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from foldlens.base.files import os_reason
from foldlens.base.progress import Progress, no_progress
from foldlens.classify.answer import Neighbour
from foldlens.domains.chopping import parse_chopping
from foldlens.errors import FoldlensError
from foldlens.search.encoder import is_stand_in
from foldlens.search.sequence_alignment import align_sequences, identity
from foldlens.structure.chain import Chain
from foldlens.structure.fetch import cached, fetch
from foldlens.structure.reading import Structure, read_structure

FOLDER_VARIABLE = "FOLDLENS_STRUCTURES"
"""Names the folder of structures, where none is given."""

# Below the named folder: the wwPDB's archive from any of its levels, and the corpus.
_BRANCHES = ("", "data", "structures", "data/structures", "pub/pdb/data/structures")
_TWIGS = ("", "divided", "all")
_LEAVES = ("", "mmCIF", "mmcif", "pdb", "mmcif_files", "entries", "alphafold")
_ENDINGS = [
    form + packing
    for form in (".cif", ".pdb", ".ent", ".bcif", ".mmcif", "")
    for packing in ("", ".gz")
]
_ALPHAFOLD_VERSIONS = range(9, 0, -1)


class NotAtHand(FoldlensError):
    """Only a download would give the coordinates."""


@dataclass(frozen=True, eq=False)
class HitCoordinates:
    structure: Structure | None
    """None where only a library's C-alphas are at hand."""
    domain: Chain
    """The hit's residues alone."""


def hit_coordinates(
    hit: Neighbour,
    folder: str | Path | None = None,
    *,
    sequence: str = "",
    download: bool = False,
    progress: Progress = no_progress,
) -> HitCoordinates:
    """From the folder, else the download cache, else by download if that is allowed.

    Given the hit's `sequence`, a file that has other residues under its numbers is passed over.
    """
    folder, problem = folder or os.environ.get(FOLDER_VARIABLE), ""
    try:
        for path in _files_for(hit, Path(folder).expanduser()) if folder else ():
            try:
                return _cut_out(hit, path, sequence)
            except FoldlensError as error:
                problem = problem or f" {error}"
    except OSError as error:
        problem = f" {folder} cannot be read: {os_reason(error)}."
    if kept := fetch(hit.source, progress) if download else cached(hit.source):
        return _cut_out(hit, kept, sequence)
    places = f"in {folder} or among your downloads" if folder else "among your downloads"
    raise NotAtHand(f"The coordinates of {hit.source} are not {places}.{problem}")


def _files_for(hit: Neighbour, root: Path) -> Iterator[Path]:
    """Asked for by name, since listing a mirror would take minutes."""
    root.stat()
    source, chain, code = hit.source, hit.chain, hit.source.lower()
    stems = [hit.identifier]
    if source.startswith("AF-"):
        stems += [source, *(f"{source}-model_v{version}" for version in _ALPHAFOLD_VERSIONS)]
        stems.append(accession := source.split("-")[1])
        shards = ["", accession]
    else:
        for each in (code, code.upper()):
            stems += [each + chain, f"{each}_{chain}", each, f"pdb{each}"]
        stems += [extended := f"pdb_0000{code}", f"{code}_updated", f"{code}_final"]
        shards = ["", code[1:3], f"{code[1:3]}/{code}", f"{code[1:3]}/{extended}/structures"]
    folders = [root]
    for level in (_BRANCHES, _TWIGS, _LEAVES, shards):
        below = dict.fromkeys(folder / name for folder in folders for name in level)
        folders = [each for each in below if each.is_dir()]
    for folder in folders:
        for name in (stem + ending for stem in stems for ending in _ENDINGS):
            if os.path.isfile(f"{folder}/{name}"):  # noqa: PTH113 - pathlib would treble the cost
                yield folder / name


def _cut_out(hit: Neighbour, path: Path, sequence: str) -> HitCoordinates:
    structure = read_structure(path, literal=True)
    named = [each for each in structure.chains if each.name == hit.chain]
    # A file of one domain often leaves its chain unnamed.
    for chain in named or (structure.chains if len(structure.chains) == 1 else ()):
        for rows in _candidate_rows(hit, chain, sequence):
            domain = chain.take(rows)
            if _is_same(domain.sequence, sequence) and (named or sequence):
                return HitCoordinates(structure, domain)
    raise FoldlensError(
        f"{path} does not hold {hit.identifier}, which is {hit.chopping} of chain {hit.chain}."
    )


def _candidate_rows(hit: Neighbour, chain: Chain, sequence: str) -> Iterator[list[int]]:
    """By number; then by sequence, as entries get renumbered."""
    with suppress(FoldlensError):
        yield parse_chopping(hit.chopping, chain).rows(0).tolist()
    if sequence and len(pairs := align_sequences(chain.sequence, sequence)):
        yield pairs[:, 0].tolist()


def _is_same(found: str, expected: str) -> bool:
    if not expected or is_stand_in(expected):
        return True
    pairs = align_sequences(found, expected)
    return identity(found, expected, pairs) * len(pairs) >= 0.8 * max(len(found), len(expected))
