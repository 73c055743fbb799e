"""What can be exported, and how."""

from dataclasses import dataclass
from enum import Enum, StrEnum
from pathlib import Path

from foldlens.errors import FoldlensError


class Format(Enum):
    """Each has a description for a file dialog, and its extensions, the usual one first."""

    PDB = "Annotated PDB", (".pdb", ".ent")
    MMCIF = "Annotated mmCIF", (".cif", ".mmcif")
    FASTA = "Domain sequences, FASTA", (".fasta", ".fa", ".faa")
    TSV = "Table of domains", (".tsv", ".txt")
    JSON = "Domains with every probability, JSON", (".json",)
    PYMOL = "PyMOL script", (".pml",)
    CHIMERAX = "ChimeraX script", (".cxc",)
    GRAPHML = "Contact network, GraphML", (".graphml",)
    SVG = "Domain diagram, SVG", (".svg",)
    HTML = "Report with a 3D view", (".html", ".htm")

    def __init__(self, description: str, extensions: tuple[str, ...]) -> None:
        self.description, self.extensions = description, extensions

    @property
    def has_coordinates(self) -> bool:
        return self in (Format.PDB, Format.MMCIF)

    @classmethod
    def of(cls, path: str | Path) -> Format:
        """The format that a file's name asks for. A further `.gz` asks for compression."""
        name = Path(path).name.lower().removesuffix(".gz")
        for each in cls:
            if name.endswith(each.extensions):
                return each
        known = ", ".join(each.extensions[0] for each in cls)
        raise FoldlensError(f"The name {path} does not tell the format: end it in one of {known}.")


class BValues(StrEnum):
    """What goes in the B column of exported coordinates."""

    KEEP = "keep"
    DOMAIN = "domain"
    """1, 2… for the domains, and 0 for every other atom."""
    FROM_PLDDT = "from-plddt"
    """The B-factor that a prediction's pLDDT implies, for molecular replacement."""


@dataclass(frozen=True)
class ExportOptions:
    per_domain: bool = False
    """For PDB, mmCIF and FASTA: `out.pdb` stands for `out_A_D1.pdb`, `out_A_D2.pdb`…"""
    b_values: BValues = BValues.KEEP
    min_plddt: float = 0
    """Per-domain coordinates leave out residues below this."""
    heavy_atom_contacts: bool = False
    cutoff: float = 7
    """Å. This and `heavy_atom_contacts` define GraphML's network."""
    domain_nodes: bool = False
    """GraphML has a node for each domain and an edge for each interface, not residues."""
    replace_input: bool = False
    """The user was asked, and agreed to write over the file that the structure came from."""
    overwrite: bool = False
    """The user agreed to replace structures, and their files, that Foldlens did not write."""
    segment_ids: bool = False
    """For PDB: `D1`, `D2`… in the segment-id column, by which some programs sort a chain."""
    join_segments: bool = False
    """For FASTA: one record for a domain that another interrupts, with its segments end to end."""
    plddt: bool = False
    """For the diagram: a strip of pLDDT under each predicted chain."""
    colour_by_name: bool | None = None
    """For the diagram: domains of one name share a colour. By default, only across structures."""
    only: frozenset[tuple[str, int]] | None = None
    """Per-domain files and FASTA hold just these domains: a chain's key, and a number from 0."""

    def check(self, form: Format) -> None:
        """Refuse an option that this format would otherwise ignore."""
        is_coordinates = form.has_coordinates
        if self.per_domain and not (is_coordinates or form is Format.FASTA):
            raise FoldlensError("Only PDB, mmCIF and FASTA can be written one file per domain.")
        if self.b_values not in list(BValues):
            raise FoldlensError(f"The B column can be {', '.join(BValues)}, not {self.b_values}.")
        if self.b_values != BValues.KEEP and not is_coordinates:
            raise FoldlensError("Only PDB and mmCIF have a B column to rewrite.")
        if self.segment_ids and form is not Format.PDB:
            raise FoldlensError("Only PDB has a column for segment ids.")
        if self.domain_nodes and form is not Format.GRAPHML:
            raise FoldlensError("Only GraphML has nodes.")
        if self.join_segments and form is not Format.FASTA:
            raise FoldlensError("Only FASTA has segments to join.")
        if (self.plddt or self.colour_by_name) and form is not Format.SVG:
            raise FoldlensError("Only the diagram can show pLDDT, or be coloured by name.")
        if not (self.min_plddt == 0 or 1 <= self.min_plddt <= 100):
            raise FoldlensError("pLDDT runs from 0 to 100, whatever the file's scale: 70, not 0.7.")
        if self.min_plddt > 0 and not (self.per_domain and is_coordinates):
            raise FoldlensError("Only per-domain PDB and mmCIF files can be trimmed by pLDDT.")


class PdbCannotHold(FoldlensError):
    """The PDB format has no room for this structure. Offer mmCIF."""
