"""What a conversion needs beyond our records: the header, charges and anisotropic displacement."""

import re

import gemmi

from foldlens.structure.readers.mmcif import atom_block, read_document
from foldlens.structure.records import Source

_ATOM_LINES = (b"ATOM", b"HETATM", b"ANISOU", b"MODEL", b"ENDMDL", b"TER", b"END", b"CONECT")
_U_TAGS = ["id", "U[1][1]", "U[2][2]", "U[3][3]", "U[1][2]", "U[1][3]", "U[2][3]"]
_CHARGE = re.compile(rb"\d[+-]")


class Header:
    """Charges and anisotropy are by record."""

    def __init__(self, source: Source) -> None:
        self.charges: dict[int, int] = {}
        self.anisotropy: dict[int, list[float]] = {}
        try:
            self._header = self._read_pdb(source) if source.format == "pdb" else self._read(source)
        except (ValueError, RuntimeError):  # the atoms matter more than a header that is not valid
            self._header = gemmi.Structure()
        del self._header[:]
        self.space_group = self._header.spacegroup_hm

    def empty_structure(self) -> gemmi.Structure:
        """With no models, and with entities whose `subchains` are the authors' chain names."""
        return self._header.clone()

    def _read_pdb(self, source: Source) -> gemmi.Structure:
        lines = [*source.text.splitlines(), b""]
        for record, at in enumerate(source.records.line.tolist()):
            charge, following = lines[at][78:80], lines[at + 1]
            if _CHARGE.match(charge):
                self.charges[record] = int(charge[::-1])
            if following.startswith(b"ANISOU"):
                columns = range(28, 70, 7)
                self.anisotropy[record] = [int(following[at : at + 7]) / 1e4 for at in columns]
        header = b"\n".join(line for line in lines if not line.startswith(_ATOM_LINES))
        is_legacy = lines[0].startswith(b"HEADER") and lines[0][76:80].strip().isdigit()
        text = header.decode("ascii", errors="ignore")
        built = gemmi.read_pdb_string(text, max_line_length=72 if is_legacy else 0)
        for entity in built.entities:
            entity.subchains = [entity.name]
        return built

    def _read(self, source: Source) -> gemmi.Structure:
        block = atom_block(read_document(source.text))
        for record, text in enumerate(block.find_values("_atom_site.pdbx_formal_charge")):
            if charge := gemmi.cif.as_int(text, 0):
                self.charges[record] = max(-9, min(9, charge))
        if table := block.find("_atom_site_anisotrop.", _U_TAGS):
            tensors = {row[0]: [gemmi.cif.as_number(x, 0) for x in list(row)[1:]] for row in table}
            ids = enumerate(block.find_values("_atom_site.id"))
            self.anisotropy = {record: tensors[name] for record, name in ids if name in tensors}
        header = gemmi.make_structure_from_block(block)
        # Entities and assemblies name chains by label, and labels are about to be given afresh.
        authors = {span.subchain_id(): x.name for m in header for x in m for span in x.subchains()}
        for operation in (each for assembly in header.assemblies for each in assembly.generators):
            names = (authors[label] for label in operation.subchains if label in authors)
            operation.chains, operation.subchains = list(dict.fromkeys(names)), []
        for entity in header.entities:
            labels = entity.subchains if entity.entity_type == gemmi.EntityType.Polymer else []
            entity.subchains = [authors[label] for label in labels if label in authors]
        return header
