"""What an export's files are called, and which existing ones it may replace or remove."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count, islice
from pathlib import Path

from foldlens.analysis.chain import ChainAnalysis
from foldlens.base.files import read_file
from foldlens.base.output import same_file
from foldlens.base.text import UniqueNames
from foldlens.export.options import ExportOptions, Format
from foldlens.inputs.overwriting import check_output, is_spare_piece, repeats_atoms
from foldlens.structure.reading import Structure

_MOST_LISTED = 2_000
_MOST_SKIPPED = 20


def check_targets(structure: Structure, paths: Sequence[Path], options: ExportOptions) -> None:
    """Refuse to replace an input, or without `overwrite` anything else of value."""
    inputs = [Path(structure.path).with_name(name) for name in structure.companions]
    if not options.replace_input:
        inputs.append(Path(structure.path))
    for path in paths:
        if os.path.lexists(path):
            agreed = options.overwrite or same_file(path, structure.path)
            agreed = agreed or _is_first_copy(path, structure)
            check_output(path, inputs, agreed, Format.of(path).has_coordinates, structure)


def _is_first_copy(path: Path, structure: Structure) -> bool:
    """Version 1.0 left no record in a script's coordinates, so the script speaks for them."""
    script = path.with_suffix("")
    if script.suffix not in (".pml", ".cxc") or not script.is_file():
        return False
    return re.match(rb"# Domains of .*, from Foldlens 1\.0\.0", read_file(script)) is not None and (
        repeats_atoms(read_file(path), structure)
    )


def outdated(
    structure: Structure,
    analyses: Sequence[ChainAnalysis],
    path: Path,
    written: list[Path],
    options: ExportOptions,
) -> Iterator[Path]:
    """Our earlier per-domain files of this name, but for chains and domains not asked for now."""
    stem, ending = name_parts(path)
    tags = chain_tags(structure)
    counts = {tags[each.chain.key]: len(each.domains) for each in analyses}
    spared, fresh = set(tags.values()).difference(counts), {each.name for each in written}
    pattern = re.compile(f"{re.escape(stem)}_([A-Za-z0-9-]+)_D(\\d+){re.escape(ending)}")
    for name in _siblings(path, counts):
        if name in fresh or not (found := pattern.fullmatch(name)) or found[1] in spared:
            continue
        if options.only is not None and int(found[2]) <= counts.get(found[1], 0):
            continue
        sibling = path.with_name(name)
        in_use = sibling.is_symlink() or same_file(sibling, structure.path)
        if not in_use and is_spare_piece(sibling, int(found[2]), structure):
            yield sibling


def _siblings(path: Path, counts: dict[str, int]) -> Iterator[str]:
    """Listing a proteome's folder for each protein would be quadratic, so there we ask by name."""
    with suppress(OSError), os.scandir(path.parent) as listing:
        names = [each.name for each in islice(listing, _MOST_LISTED)]
        if len(names) < _MOST_LISTED:
            yield from names
            return
    stem, ending = name_parts(path)
    for tag, last in counts.items():
        for number in count(1):
            if os.path.lexists(path.with_name(name := f"{stem}_{tag}_D{number}{ending}")):
                last = max(last, number)
                yield name
            elif number > last + _MOST_SKIPPED:
                break


def name_parts(path: Path) -> tuple[str, str]:
    """What goes before a domain's tag, and what after."""
    stem = (path.with_suffix("") if is_gzip(path) else path).stem
    return stem, path.name[len(stem) :]


def chain_tags(structure: Structure) -> dict[str, str]:
    names = UniqueNames()
    return {
        chain.key: names.claim(re.sub("[^A-Za-z0-9]", "-", chain.key)[:40] or "unnamed")
        for chain in structure.chains
    }


def is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"
