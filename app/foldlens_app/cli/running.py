"""A batch on the command line: its inputs, progress bar, messages, output and exit status."""

import argparse
import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from foldlens.base.output import atomic_writer, protect, write_file
from foldlens.base.text import one_line
from foldlens.batch.engine import Workers, run_batch
from foldlens.batch.work import Settings
from foldlens.errors import FoldlensError
from foldlens.export.reports import ChainReport
from foldlens.inputs.items import Item, protect_items
from foldlens.inputs.listing import Given, find_items, is_structure_file
from foldlens.inputs.lists import read_list

Formatter = Callable[[Iterable[ChainReport]], Iterable[str]]

_NOT_TEXT = (".gz", ".tgz", ".bz2", ".xz", ".tar", ".zip", ".xlsx")


def gather_items(args: argparse.Namespace) -> list[Item]:
    if not args.paths and not args.list:
        args.bad_usage("give at least one PATH, or --list")
    listed = [request for path in args.list for request in read_list(path)]
    return find_items([*map(Given, args.paths), *listed])


def protect_inputs(args: argparse.Namespace, items: list[Item], settings: Settings) -> None:
    """Refuse an output that is one of the command's own inputs."""
    protect_items(args.output, items)
    protect(args.output, [*args.list, *settings.models])


def check_table_name(args: argparse.Namespace) -> None:
    """`-o *.pdb` would put the table in place of the first structure."""
    output = args.output
    is_device = output.exists() and not output.is_file()
    if not is_device and (output.suffix.lower() in _NOT_TEXT or is_structure_file(str(output))):
        args.bad_usage(f"-o writes plain text, so {output} is no name for it: try results.tsv")


def say(message: str) -> None:
    print(f"foldlens: {one_line(message)}", file=sys.stderr)


class Batch:
    """Runs the engine, telling standard error how it goes."""

    def __init__(self, args: argparse.Namespace, settings: Settings) -> None:
        self.items = gather_items(args)
        self._settings, self._workers = settings, Workers(args.jobs, args.scheduler)
        if args.scheduler:  # Dask logs tracebacks for what the engine puts in a sentence
            logging.disable(logging.ERROR)
        self._bar: Any = None
        self.status = 0

    def reports(self, journal: Path | None) -> Generator[ChainReport, None, None]:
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
            for _, outcome in results:
                for problem in outcome.problems:
                    self._say(problem)
                    self.status = 1
                yield from outcome.chains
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


def write_table(args: argparse.Namespace, settings: Settings, formatter: Formatter) -> int:
    """Run a batch into standard output or the file of `-o`, and give the exit status."""
    batch, output = Batch(args, settings), args.output
    if output is None:
        with closing(batch.reports(None)) as reports:
            on_terminal = sys.stdout.isatty()
            for data in _encoded(formatter(reports)):
                if on_terminal:
                    batch.clear_bar()
                sys.stdout.buffer.write(data)
                sys.stdout.buffer.flush()
        return batch.status
    protect_inputs(args, batch.items, settings)
    if output.is_dir():
        raise FoldlensError(f"{output} is a folder: -o needs the name of a file.")
    is_device = output.exists() and not output.is_file()
    check_table_name(args)
    if len(batch.items) == 1 or is_device:
        with closing(batch.reports(None)) as reports:
            write_file(output, b"".join(_encoded(formatter(reports))))
        return batch.status
    journal = output.with_name(f"{output.name}.resume")
    _write_when_complete(output, batch.reports(journal), formatter)
    with suppress(OSError):
        journal.unlink()
    return batch.status


def _write_when_complete(
    output: Path, reports: Generator[ChainReport, None, None], formatter: Formatter
) -> None:
    """Rows wait in a file with no name, of which even kill -9 leaves nothing behind."""
    try:
        with closing(reports), tempfile.TemporaryFile(dir=output.parent) as rows:
            rows.writelines(_encoded(formatter(reports)))
            rows.seek(0)
            with atomic_writer(output) as stream:
                shutil.copyfileobj(rows, stream)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FoldlensError(
            f"{output} cannot be written: {os.strerror(error.errno or 0).lower()}."
        ) from error


def _encoded(texts: Iterable[str]) -> Iterator[bytes]:
    """A file's name that is not UTF-8 goes out as it came in."""
    return (text.encode(errors="surrogateescape") for text in texts)
