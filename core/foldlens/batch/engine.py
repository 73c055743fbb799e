"""The one engine under the window and the command line: many inputs, in order, despite failures."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from foldlens.analysis.chain import WHOLE
from foldlens.base.progress import Progress, no_progress
from foldlens.base.workers import InProcess, Notify, Pool, Processes, run_tasks
from foldlens.batch.cluster import Cluster
from foldlens.batch.journal import Journal
from foldlens.batch.work import ItemResult, Settings, process
from foldlens.classify.answer import takes_whole_chains
from foldlens.classify.models import BUILT_IN, load_classifier
from foldlens.inputs.items import Item, Preloaded, Preloader

_FEW_ITEMS = 8  # these are done before workers could have started

type _Task = tuple[Item, Preloaded]


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None
    """None for every core."""
    scheduler: str | None = None
    """The address of a Dask scheduler, to use its workers instead."""
    isolated: bool = False
    """Never work in the calling process, which has a window to keep alive."""


_EVERY_CORE = Workers()


def run_batch(
    items: Sequence[Item],
    settings: Settings,
    workers: Workers = _EVERY_CORE,
    *,
    journal: Path | None = None,
    progress: Progress = no_progress,
    resumed: Progress = no_progress,
    notify: Notify = lambda message: None,
) -> Generator[tuple[Item, ItemResult]]:
    """Each item with its result, in the order given. Closing the generator stops the workers.

    Results that an earlier run left in `journal` are used again, and `resumed` hears how many. The
    caller deletes it once the results are safe.
    """
    own = [model for model in settings.models if Path(model).is_absolute()]
    for model, classifier in zip(own, map(load_classifier, own), strict=True):
        if takes_whole_chains(classifier) and settings.method != WHOLE:
            name = Path(model).stem
            notify(f"The model {name} learned from whole chains: each domain has its chain's call.")
    if settings.export:
        settings.export.prepare(items)
    with ExitStack() as stack:
        if set(settings.models) - {BUILT_IN}:  # which alone does without the slow import of numba
            from foldlens.network.compiled import COMPILING, announcing_compilation

            stack.enter_context(announcing_compilation(cache(lambda: notify(f"{COMPILING}."))))
        kept = stack.enter_context(closing(Journal(journal, settings))) if journal else None
        recalled: dict[int, int] = {}
        for index, item in enumerate(items if kept else ()):
            progress(0, len(items))
            if kept and (place := kept.recall(item)) is not None:
                recalled[index] = place
        if recalled:
            resumed(len(recalled), len(items))
        waiting = [item for index, item in enumerate(items) if index not in recalled]
        pool = stack.enter_context(closing(_open_pool(workers, len(waiting), notify)))
        preloader = stack.enter_context(closing(Preloader(waiting)))
        keys: dict[int, bytes] = {}

        def tasks() -> Iterator[_Task]:
            for place, item in enumerate(waiting):
                if kept:  # before the work, so that a file that changes meanwhile is not done
                    keys[place] = kept.key(item)
                yield item, preloader.load(item)

        work = partial(_process, settings)
        arrivals = run_tasks(work, tasks(), len(waiting), pool, _lost, _preloaded_bytes)
        finished: dict[int, ItemResult] = {}
        given = 0
        for index, item in enumerate(items):
            if kept and index in recalled:
                yield item, kept.read(recalled[index])
                continue
            while given not in finished:
                progress(len(recalled) + given + len(finished), len(items))
                finished |= (new := next(arrivals))
                if kept and new:
                    kept.add((keys.pop(place), result) for place, result in new.items())
            yield item, finished.pop(given)
            given += 1
        progress(len(items), len(items))


def _open_pool(workers: Workers, count: int, notify: Notify) -> Pool:
    if workers.scheduler:
        return Cluster(workers.scheduler, notify)
    alone = workers.jobs == 1 or count <= (1 if workers.jobs else _FEW_ITEMS)
    return InProcess() if alone and not workers.isolated else Processes(workers.jobs, notify)


def _process(settings: Settings, task: _Task) -> ItemResult:
    return process(task[0], settings, task[1])


def _preloaded_bytes(task: _Task) -> int:
    return sum(map(len, task[1].values()))


def _lost(task: _Task) -> ItemResult:
    problem = f"{task[0].file} could not be analysed: its worker died, perhaps short of memory."
    return ItemResult(problems=[problem])
