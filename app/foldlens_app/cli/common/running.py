"""A batch on the command line: its inputs, progress bar, messages, output and exit status."""

import argparse
import logging
import os
import shutil
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from foldlens.analysis.chain import WHOLE, ChainAnalysis
from foldlens.base.output import atomic_writer, protect, write_file
from foldlens.base.tables import format_row
from foldlens.base.text import counted
from foldlens.batch.engine import Workers, run_batch
from foldlens.batch.folder_export import FolderExport
from foldlens.batch.journal import journal_beside
from foldlens.batch.work import ItemResult, Settings, analyse_item, notes_on
from foldlens.errors import FoldlensError
from foldlens.inputs.items import Item, Reading, protect_items, read_item
from foldlens.inputs.listing import Given, find_items
from foldlens.inputs.lists import read_list
from foldlens.structure.reading import Structure
from foldlens_app.cli.common.options import chosen_reading
from foldlens_app.cli.common.output import check_table_name, encoded
from foldlens_app.cli.common.streams import say

type Formatter = Callable[[Iterable[ItemResult]], Iterable[str]]


def gather_items(args: argparse.Namespace) -> list[Item]:
    return read_as_chosen(args, find_items(_given(args)))


def read_as_chosen(args: argparse.Namespace, items: list[Item]) -> list[Item]:
    reading = chosen_reading(args)
    if not isinstance(reading.pae, bool) and len({item.file for item in items}) > 1:
        args.bad_usage("--pae FILE is for one structure: others find the file beside them")
    return items if reading == Reading() else [replace(item, reading=reading) for item in items]


def chosen_method(args: argparse.Namespace) -> str | None:
    """For a command that has --whole."""
    if args.whole and (args.method or args.k not in (None, 1)):
        args.bad_usage("--whole does not split, so it takes neither -k nor --method")
    return WHOLE if args.whole else args.method


def require_inputs(args: argparse.Namespace) -> None:
    if not args.paths and not args.list:
        args.bad_usage("give at least one PATH, or --list")


def _given(args: argparse.Namespace) -> list[Given]:
    require_inputs(args)
    return [*map(Given, args.paths), *(each for path in args.list for each in read_list(path))]


def protect_inputs(args: argparse.Namespace, items: list[Item], settings: Settings) -> None:
    """Refuse an output that is one of the command's own inputs."""
    protect_items(args.output, items)
    protect(args.output, [*args.list, *settings.models])


def check_table_output(args: argparse.Namespace, items: list[Item], settings: Settings) -> None:
    protect_inputs(args, items, settings)
    if args.output.is_dir():
        raise FoldlensError(f"{args.output} is a folder: -o needs the name of a file.")
    check_table_name(args)


class Batch:
    """Runs the engine, telling standard error how it goes."""

    def __init__(
        self, args: argparse.Namespace, settings: Settings, items: list[Item] | None = None
    ) -> None:
        self.items = gather_items(args) if items is None else items
        self._settings, self._workers = settings, Workers(args.jobs, args.scheduler)
        if args.scheduler:  # Dask logs tracebacks for what the engine puts in a sentence
            logging.disable(logging.ERROR)
        self._bar: Any = None
        self.status = 0

    def results(self, journal: Path | None = None) -> Generator[tuple[Item, ItemResult]]:
        """Problems are said as they come, and set the status."""
        if len(self.items) > 1 and sys.stderr.isatty():
            from tqdm import tqdm

            self._bar = tqdm(total=len(self.items), unit=" files", leave=False, smoothing=0.05)
        results = run_batch(
            self.items,
            self._settings,
            self._workers,
            journal=journal,
            progress=self._show_progress,
            resumed=self._announce_resumption,
            notify=self._say,
        )
        try:
            for item, result in results:
                for message in (*result.notes, *result.problems):
                    self._say(message)
                self.status |= bool(result.problems)
                yield item, result
        except KeyboardInterrupt:
            if journal:
                self._say("Stopped. The same command goes on from here.")
            raise
        finally:
            results.close()
            if self._bar is not None:
                self._bar.close()

    def clear_bar(self) -> None:
        if self._bar is not None:
            self._bar.clear()

    def _announce_resumption(self, done: int, total: int) -> None:
        self._say(f"Resuming: {done:,} of {total:,} inputs were done already.")
        if self._bar is not None:  # or they would count towards the rate
            self._bar.n = self._bar.last_print_n = self._bar.initial = done

    def _show_progress(self, done: int, total: int) -> None:
        if self._bar is not None:
            self._bar.update(done - self._bar.n)

    def _say(self, message: str) -> None:
        self.clear_bar()
        say(message)


def analyse_each(
    items: list[Item],
    settings: Settings,
    use: Callable[[Item, Structure, list[ChainAnalysis]], object],
) -> int:
    """In this process, for results that are needed whole. Gives the exit status."""
    status = 0
    for item in items:
        problems: list[str] = []
        try:
            structure = read_item(item)
            analyses, problems = analyse_item(item, structure, settings)
            for note in notes_on(item):
                say(note)
            use(item, structure, analyses)
        except FoldlensError as error:
            problems.append(str(error))
        for problem in problems:
            say(problem)
            status = 1
    return status


def export_folder(args: argparse.Namespace, settings: Settings, target: FolderExport) -> int:
    """Export each input to a folder, and give the exit status."""
    found = read_as_chosen(args, find_items(given := _given(args)))
    items = target.without_own_exports(found, [each.text for each in given])
    if earlier := len(found) - len(items):
        say(f"Not taken as inputs: {counted(earlier, 'earlier export')} in {args.output}.")
    batch = Batch(args, replace(settings, export=target), items)
    with target.resumable(items, (settings, chosen_reading(args))) as journal:
        deque(batch.results(journal), maxlen=0)
    return batch.status


def write_rows(
    args: argparse.Namespace,
    settings: Settings,
    columns: Sequence[str],
    items: list[Item] | None = None,
) -> int:
    """A table of the rows that the settings' job gives for each item."""

    def table(results: Iterable[ItemResult]) -> Iterator[str]:
        yield format_row(columns)
        for result in results:
            yield "".join(map(format_row, result.data or ()))

    return write_table(args, settings, table, items)


def write_table(
    args: argparse.Namespace,
    settings: Settings,
    formatter: Formatter,
    items: list[Item] | None = None,
) -> int:
    """Run a batch into standard output or the file of `-o`, and give the exit status."""
    batch, output = Batch(args, settings, items), args.output

    def pieces(journal: Path | None = None) -> Generator[bytes]:
        with closing(batch.results(journal)) as results:
            yield from map(encoded, formatter(result for _, result in results))

    if output is None:
        on_terminal = sys.stdout.isatty()
        with closing(pieces()) as table:
            for data in table:
                if on_terminal:
                    batch.clear_bar()
                sys.stdout.buffer.write(data)
                sys.stdout.buffer.flush()
        return batch.status
    check_table_output(args, batch.items, settings)
    is_device = output.exists() and not output.is_file()
    if len(batch.items) == 1 or is_device:
        write_file(output, b"".join(pieces()))
    else:
        with journal_beside(output) as journal:
            _write_when_complete(output, pieces(journal))
    return batch.status


def _write_when_complete(output: Path, pieces: Generator[bytes]) -> None:
    """Rows wait in a file with no name, of which even kill -9 leaves nothing behind."""
    try:
        with closing(pieces), tempfile.TemporaryFile(dir=output.parent) as rows:
            rows.writelines(pieces)
            rows.seek(0)
            with atomic_writer(output) as stream:
                shutil.copyfileobj(rows, stream)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FoldlensError(
            f"{output} cannot be written: {os.strerror(error.errno or 0).lower()}."
        ) from error
