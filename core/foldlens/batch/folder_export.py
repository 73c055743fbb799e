"""Exporting many structures to a folder, which may be among the inputs."""

import json
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from foldlens.base.output import make_folder, remove_file, write_file
from foldlens.errors import FoldlensError
from foldlens.export.options import ExportOptions, Format
from foldlens.inputs.items import Item
from foldlens.inputs.listing import give_names
from foldlens.inputs.overwriting import is_own_export


@dataclass(frozen=True)
class FolderExport:
    """Where, and as what, each item is exported."""

    folder: Path
    extension: str
    options: ExportOptions = field(default_factory=ExportOptions)

    def path(self, item: Item) -> Path:
        return self.folder / f"{item.name}{self.extension}"

    def prepare(self, items: Sequence[Item]) -> None:
        """Make the folder, but first refuse impossible options, and outputs that are inputs."""
        self.options.check(Format.of(self.extension))
        outputs = {item.name.casefold() for item in items}
        tag = r"_[^_/]+_d\d+" if self.options.per_domain else ""
        # A script's coordinates lie beside it, as x.pml.cif.
        output_name = re.compile(rf"(.*){tag}{re.escape(self.extension)}(\.cif)?", re.DOTALL)
        for item, place in self._inside(items):
            if (named := output_name.fullmatch(place.casefold())) and named[1] in outputs:
                raise FoldlensError(
                    f"Exporting to {self.folder} would replace the input {item.file}: choose "
                    "another folder."
                )
        make_folder(self.folder)

    def without_own_exports(self, items: Sequence[Item], given: Sequence[str]) -> list[Item]:
        """The items, less what exports have put in the folder, and named as if it were not there.

        Where the user named the folder or files in it as inputs, that is only what came after an
        unfinished export began.
        """
        originals: set[str] = set()
        if any(self._inside([Item(each, each) for each in given])):
            records = [set(_read_record(each)) for each in self.folder.glob(".resume-*.inputs")]
            if not records:
                return list(items)
            originals = set.intersection(*records)
        own = {
            item
            for item, place in self._inside(items)
            if place not in originals and is_own_export(Path(item.path))
        }
        kept = [item for item in items if item not in own]
        give_names(kept)
        return kept

    @contextmanager
    def resumable(self, items: Sequence[Item], settings: object) -> Iterator[Path]:
        """The run's journal. Beside it, until the block ends, lies a list of the inputs here."""
        self.prepare(items)
        run = ascii((self, settings, [item.file for item in items[:1]]))
        journal = self.folder / f".resume-{zlib.crc32(run.encode()):08x}"
        record = journal.with_suffix(".inputs")
        write_file(record, json.dumps([place for _, place in self._inside(items)]))
        yield journal
        remove_file(journal)
        remove_file(record)

    def _inside(self, items: Sequence[Item]) -> Iterator[tuple[Item, str]]:
        """The files that lie in the folder, each with its path from there."""
        folder = os.path.join(os.path.realpath(self.folder), "")  # noqa: PTH118
        for item in items:
            real = os.path.realpath(item.path) + os.sep if item.path else ""
            if real.casefold().startswith(folder.casefold()):
                yield item, real[len(folder) : -1].replace(os.sep, "/")


def _read_record(path: Path) -> list[str]:
    with suppress(OSError, ValueError):
        return list(json.loads(path.read_bytes()))
    return []
