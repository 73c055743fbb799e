"""From a file to its protein chains."""

import codecs
import io
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldlens.base.files import read_file, unpack
from foldlens.base.progress import Progress, no_progress, stage
from foldlens.errors import FoldlensError
from foldlens.structure import annotation, formats
from foldlens.structure.assemblies import Assembly, build_assembly, list_assemblies
from foldlens.structure.chain import Chain
from foldlens.structure.companions import Beside
from foldlens.structure.confidence import BColumn
from foldlens.structure.ensembles import join_molecules
from foldlens.structure.prediction import PaeChoice, Prediction, choose_pae
from foldlens.structure.readers import as_pdb, binary_cif
from foldlens.structure.readers.mmcif import read_mmcif
from foldlens.structure.readers.pdb import read_pdb
from foldlens.structure.records import Source, equals
from foldlens.structure.residues import build_chains

_STARTS_AS_CIF = re.compile(rb"(?:\s|#[^\r\n]*+)*+data_", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Structure:
    """The protein chains of one model of a file."""

    path: str
    """As it was given. For a member of an archive, or a session's copy, no such file may exist."""
    chains: tuple[Chain, ...]
    source: Source = field(repr=False)
    model: int
    """Counted from 0."""
    b_column: BColumn
    pae: NDArray[np.float32] | None = field(repr=False)
    """Å, over the rows of all `chains` in order."""
    pae_source: str
    """The name of the file that `pae` came from, or empty."""
    needs_segments: bool
    """The segment-id column tells some chains apart, so nothing else may be written there."""
    companions: Mapping[str, bytes] = field(repr=False)
    """The PAE and pLDDT files in use, by name."""
    refusals: tuple[str, ...]
    """A sentence for each file beside the model, or part of its file, that could not be used."""

    @property
    def title(self) -> str:
        return self.source.title

    @property
    def stem(self) -> str:
        """The file's name without folder or extensions."""
        return formats.file_stem(Path(self.path).name)

    @property
    def model_count(self) -> int:
        return int(self.source.records.model.max()) + 1

    @property
    def literal(self) -> bool:
        """Whether chains and models were taken as the file lists them. See `parse_structure`."""
        return self.source.literal

    @cached_property
    def assemblies(self) -> tuple[Assembly, ...]:
        """The biological assemblies that the header describes."""
        return list_assemblies(self.source, self.chains)

    def assembly(self, name: str, progress: Progress = no_progress) -> Structure:
        """One of `assemblies`, as if it had been read from an mmCIF file of its own."""
        chosen = next((each for each in self.assemblies if each.name == name), None)
        if chosen is None:
            names = ", ".join(each.name for each in self.assemblies) or "none"
            raise FoldlensError(f"{self.path} has no assembly {name}; it has {names}.")
        text = build_assembly(self.source, self.model, chosen, stage(progress, 0, 0.7))
        rest = stage(progress, 0.7, 1)
        return parse_structure(
            text, self.path, b_column=self.b_column, pae_source="", progress=rest
        )

    def select(self, name: str | None) -> tuple[Chain, ...]:
        """The chains with this name or key, or all of them for None."""
        chosen = tuple(each for each in self.chains if name in (None, each.name, each.key))
        if not chosen:
            raise FoldlensError(f"{self.path} has no protein chain {name}; it has {self._keys()}.")
        return chosen

    def chain(self, name: str | None = None) -> Chain:
        """The one chain with this name or key. A file with one chain needs neither."""
        chosen = self.select(name)
        if len(chosen) > 1:
            raise FoldlensError(f"{self.path} has several chains: choose one of {self._keys()}.")
        return chosen[0]

    def reread(
        self,
        model: int | None = None,
        b_column: BColumn | None = None,
        pae: PaeChoice | None = None,
    ) -> Structure:
        """Another model of the file, or the same with another reading of its B column or PAE."""
        model = self.model if model is None else model
        beside: Beside = self.companions.get
        beside, pae_source = (beside, self.pae_source) if pae is None else choose_pae(pae, beside)
        other = _build(self.source, self.path, beside, model, b_column, pae_source)
        # A PAE that is turned off can be turned on again.
        return replace(other, companions={**self.companions, **other.companions})

    def _keys(self) -> str:
        return ", ".join(each.key or "an unnamed chain" for each in self.chains)


def read_structure(
    path: str | Path,
    model: int = 0,
    b_column: BColumn | None = None,
    pae: PaeChoice = True,
    *,
    literal: bool = False,
    progress: Progress = no_progress,
) -> Structure:
    """Read a structure file of any format, compressed or not, with any PAE file beside it."""
    folder = os.path.dirname(path)  # noqa: PTH120 - pathlib would double the cost of looking

    def beside(name: str) -> bytes | None:
        neighbour = os.path.join(folder, name)  # noqa: PTH118
        return read_file(neighbour) if os.path.isfile(neighbour) else None  # noqa: PTH113

    data = read_file(path)
    with_choice, pae_source = choose_pae(pae, beside)
    return parse_structure(
        data,
        str(path),
        with_choice,
        model,
        b_column,
        pae_source,
        literal=literal,
        progress=progress,
    )


def parse_structure(
    data: bytes,
    path: str,
    beside: Beside = lambda name: None,
    model: int = 0,
    b_column: BColumn | None = None,
    pae_source: str | None = None,
    *,
    literal: bool = False,
    progress: Progress = no_progress,
) -> Structure:
    """Read a file's content. The content decides the format; `path` names it in messages.

    With `literal`, no chain is parted or reordered and no models are joined.
    """
    data = unpack(data, path).removeprefix(codecs.BOM_UTF8)
    try:
        source = replace(_read_source(data, stage(progress, 0, 0.6)), literal=literal)
    except FoldlensError as error:
        raise FoldlensError(f"{path} cannot be read: {error}.") from error
    return _build(source, path, beside, model, b_column, pae_source, stage(progress, 0.6, 1))


def from_biopython(entity: Any) -> Structure:
    """Read a `Bio.PDB` structure, model or chain."""
    from Bio.PDB.mmcifio import MMCIFIO

    writer, text = MMCIFIO(), io.StringIO()
    writer.set_structure(entity)
    writer.save(text)
    return parse_structure(text.getvalue().encode(), str(entity.get_full_id()[0]))


def _read_source(data: bytes, progress: Progress) -> Source:
    if not data or data.isspace():
        raise FoldlensError("it is empty")
    if data[257:262] == b"ustar":  # its members' atoms would otherwise run together
        raise FoldlensError("it is a tar archive, not one structure")
    if unread := formats.unread_format(data):
        raise FoldlensError(f"it is {unread.name}, which Foldlens does not read; {unread.advice}")
    if formats.is_binary_cif(data):
        data = binary_cif.to_text(data, progress)
    elif data.startswith(formats.FOLDCOMP_MAGIC):
        data = as_pdb.foldcomp_as_pdb(data)
    elif formats.is_gro(data):
        return replace(read_pdb(as_pdb.gro_as_pdb(data), progress), rewritten=True)
    return (read_mmcif if _STARTS_AS_CIF.match(data) else read_pdb)(data, progress)


def _chains(source: Source, model: int, progress: Progress) -> tuple[Source, list[Chain], bool]:
    """As their shape has them, unless the file's own record of domains is of the listed chains."""
    recorded, as_listed = {}, False
    if b"foldlens" in source.header.lower():
        with suppress(FoldlensError):  # reported when the domains are restored
            record = annotation.read_annotation(source)
            recorded = record.chains
            as_listed = annotation.LITERAL in record.header or annotation.is_first_format(
                source.text
            )

    def fitting(chains: list[Chain]) -> int:
        extents = ((a.key, ("residues", annotation.extent(a))) for a in chains if a.key in recorded)
        return sum(extent in recorded[key] for key, extent in extents)

    joined = join_molecules(source)
    chains, needs_segments = build_chains(joined, model, progress)
    if not source.literal and (as_listed or fitting(chains) < len(recorded)):
        literal = replace(source, literal=True)
        listed = build_chains(literal, model)
        reordered = as_listed and [a.labels for a in listed[0]] != [a.labels for a in chains]
        gain = fitting(listed[0]) - fitting(chains)
        if gain > 0 or (reordered and fitting(listed[0]) == len(recorded) > 0):
            return literal, *listed
    return joined, chains, needs_segments


def _build(
    source: Source,
    path: str,
    beside: Beside,
    model: int,
    b_column: BColumn | None,
    pae_source: str | None,
    progress: Progress = no_progress,
) -> Structure:
    try:
        source, chains, needs_segments = _chains(source, model, progress)
    except FoldlensError as error:
        raise FoldlensError(f"{path} cannot be read: {error}.") from error
    if not 0 <= model <= (last := source.records.model.max()):
        raise FoldlensError(f"{path} has no model {model + 1}; it has {last + 1}.")
    if not chains and equals(source.records.name, b"BB").any():
        raise FoldlensError(f"{path} is coarse-grained, with no C-alphas: back-map it first.")
    if not chains:
        raise FoldlensError(f"{path} holds no protein chain.")
    chains, says_plddt, unrestored = annotation.restore(source, chains, path)
    b_column = b_column or annotation.sealed_b_column(source)
    prediction = Prediction(source, model, chains, path, beside, b_column, says_plddt, pae_source)
    if source.tables and (unread := source.tables.unread_blocks):
        unrestored.append(
            f"{path} holds {unread + 1} structures as data blocks, and only the first is read: "
            "save each in a file of its own."
        )
    return Structure(
        path=path,
        chains=tuple(prediction.chains),
        source=source,
        model=model,
        b_column=prediction.b_column,
        pae=prediction.pae,
        pae_source=prediction.pae_source,
        needs_segments=needs_segments,
        companions=prediction.companions,
        refusals=(*prediction.refusals, *unrestored),
    )
