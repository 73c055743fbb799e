"""What the Batch workspace does in the background. No Qt."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from platformdirs import user_cache_path

from foldlens.base.output import make_folder
from foldlens.batch.engine import Workers, run_batch
from foldlens.batch.saved import located, place_of
from foldlens.batch.table import NewRows
from foldlens.batch.table_rows import giving_rows, new_rows
from foldlens.batch.work import Settings, process
from foldlens.errors import FoldlensError
from foldlens.inputs.items import Item
from foldlens.inputs.listing import Given, find_items, give_names
from foldlens.inputs.lists import is_list, read_list
from foldlens.search.library import Library
from foldlens_app.gui.common.jobs import Reporter

_WORKERS = Workers(isolated=True)
_DELIVERY_SECONDS = 0.2
_JOURNAL_BYTES = 1_000_000_000


@dataclass
class Delivery:
    """What has come of the next few items."""

    items: int = 0
    rows: NewRows = field(default_factory=NewRows)
    notes: list[str] = field(default_factory=list)
    ahead: int = 0
    """Items that are finished, and wait for an earlier one."""


def find_more(known: Sequence[Item], requests: Sequence[Given], report: Reporter) -> list[Item]:
    """The items known, followed by those of the requests that are new."""
    listed = [each for request in requests for each in _with_lists_opened(request)]
    items, seen = list(known), set(map(_identity, known))
    for item in find_items(listed, lambda done, total: report.check()):
        if (identity := _identity(item)) not in seen:
            seen.add(identity)
            items.append(item)
    named = list(map(located, items))
    give_names(named)
    return [replace(item, name=each.name) for item, each in zip(items, named, strict=True)]


def _identity(item: Item) -> object:
    return place_of(item) or item.file, item.chain, item.k, item.problem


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
            report.send(_packed(delivery, ahead=max(0, done - sent)))
            delivery, last_sent = Delivery(), time.monotonic()

    results = run_batch(
        [located(item) for item in items[first:]],
        giving_rows(settings),
        _WORKERS,
        journal=_journal(),
        progress=send_if_due,
        notify=lambda note: delivery.notes.append(note),
    )
    with closing(results):
        for number, (item, outcome) in enumerate(results, first):
            delivery.items += 1
            delivery.notes += outcome.notes
            delivery.rows.add(new_rows(number, item, outcome, settings))
            send_if_due(0, 0)
    report.send(_packed(delivery, ahead=0))


def _packed(delivery: Delivery, ahead: int) -> Delivery:
    rows = replace(delivery.rows, shapes=[Library.joined(delivery.rows.shapes)])
    return replace(delivery, rows=rows, ahead=ahead)


def rows_after_edit(number: int, item: Item, key: str, settings: Settings) -> NewRows:
    """Of one chain, whose new domains the item carries."""
    result = process(located(item), replace(giving_rows(settings), chain=key))
    new = new_rows(number, item, result, settings)
    if not (rows := [row for row in new.rows if row.get("chain") == key]):
        raise FoldlensError(" ".join(["The edit is not in the Batch table.", *result.problems]))
    return replace(new, rows=rows)


def export_files(
    items: Sequence[Item], settings: Settings, report: Reporter
) -> tuple[int, list[str]]:
    """How many files were written, and why any item has none."""
    written, problems = 0, []
    with closing(
        run_batch(list(map(located, items)), settings, _WORKERS, progress=report)
    ) as results:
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
