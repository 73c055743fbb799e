"""What the Batch workspace does in the background. No Qt."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from platformdirs import user_cache_path

from foldlens.base.output import make_folder
from foldlens.batch.engine import Workers, run_batch
from foldlens.batch.work import Settings
from foldlens.errors import FoldlensError
from foldlens.inputs.items import Item
from foldlens.inputs.listing import Given, find_items, give_names
from foldlens.inputs.lists import is_list, read_list
from foldlens_app.gui.batch.rows import ClassNames, ResultRow, make_rows
from foldlens_app.gui.common.jobs import Reporter

_WORKERS = Workers(isolated=True)
_DELIVERY_SECONDS = 0.2
_JOURNAL_BYTES = 200_000_000


@dataclass
class Delivery:
    """What has come of the next few items."""

    items: int = 0
    rows: list[ResultRow] = field(default_factory=list)
    names: ClassNames = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    ahead: int = 0
    """Items that are finished, and wait for an earlier one."""


def find_more(known: Sequence[Item], requests: Sequence[Given], report: Reporter) -> list[Item]:
    """The items known, followed by those of the requests that are new."""
    listed = [each for request in requests for each in _with_lists_opened(request)]
    found = find_items(listed, lambda done, total: report.check())
    items = list(dict.fromkeys(replace(item, name="") for item in (*known, *found)))
    give_names(items)
    return items


def _with_lists_opened(request: Given) -> list[Given]:
    path = request.text
    if not is_list(path):
        return [request]
    try:
        return read_list(path)
    except FoldlensError as error:
        return [Given(path, problem=str(error))]


def analyse(items: Sequence[Item], first: int, settings: Settings, report: Reporter) -> None:
    """Analyse the items from `first` on, sending a Delivery a few times a second."""
    delivery, sent, last_sent = Delivery(), 0, time.monotonic()

    def send_if_due(done: int, total: int) -> None:
        nonlocal delivery, sent, last_sent
        report.check()
        if time.monotonic() > last_sent + _DELIVERY_SECONDS:
            sent += delivery.items
            report.send(replace(delivery, ahead=max(0, done - sent)))
            delivery, last_sent = Delivery(), time.monotonic()

    results = run_batch(
        items[first:],
        settings,
        _WORKERS,
        journal=_journal(),
        progress=send_if_due,
        notify=lambda note: delivery.notes.append(note),
    )
    with closing(results):
        for number, (item, outcome) in enumerate(results, first):
            delivery.items += 1
            delivery.rows += make_rows(
                number, item, outcome, len(settings.models) - 1, delivery.names
            )
            send_if_due(0, 0)
    report.send(delivery)


def export_files(
    items: Sequence[Item], settings: Settings, report: Reporter
) -> tuple[int, list[str]]:
    """How many files were written, and why any item has none."""
    written, problems = 0, []
    with closing(run_batch(items, settings, _WORKERS, progress=report)) as results:
        for _, outcome in results:
            written += len(outcome.written)
            problems += [] if outcome.written else outcome.problems[-1:]
    return written, problems


def _journal() -> Path:
    """One for all runs, so that the same folder goes on where it was after a crash."""
    path = user_cache_path("foldlens") / "batch.resume"
    make_folder(path.parent)
    if path.is_file() and path.stat().st_size > _JOURNAL_BYTES:
        path.unlink()
    return path
