"""Finding a chain's reference domains in a table or an annotated structure."""

from pathlib import Path

from foldlens.base.tables import Row, read_table
from foldlens.domains.chopping import parse_chopping
from foldlens.domains.partition import Partition
from foldlens.errors import FoldlensError
from foldlens.structure.chain import Chain
from foldlens.structure.companions import file_stem
from foldlens.structure.reading import Structure, read_structure

TABLE_SUFFIXES = (".tsv", ".csv", ".txt", ".xlsx")


def read_reference(path: Path, structure: Structure, chain: Chain) -> Partition:
    """A table may have a row for each chain, or one for each domain."""
    if path.suffix.lower() not in TABLE_SUFFIXES:
        annotated = read_structure(path).chain(chain.key)
        if annotated.stored is None:
            raise FoldlensError(f"{path} records no domains for {chain.description}.")
        return parse_chopping(annotated.stored.chopping, chain, annotated.stored.titles)
    rows = [row for row in read_table(path, ["chopping"]).rows if _is_about(row, structure, chain)]
    if not rows:
        raise FoldlensError(f"{path} has no row for {chain.description} of {structure.stem}.")
    try:
        return parse_chopping(",".join(row["chopping"] for row in rows), chain)
    except FoldlensError as error:
        raise FoldlensError(f"{path}, row {rows[0].line}: {error}") from error


def _is_about(row: Row, structure: Structure, chain: Chain) -> bool:
    named = file_stem(Path((row["file"] or row["id"]).replace("\\", "/")).name).casefold()
    stem = structure.stem.casefold()
    ours = named in ("", stem, stem + chain.name.casefold())
    return ours and row["chain"] in ("", chain.name, chain.key)
