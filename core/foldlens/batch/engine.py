"""The one engine under the window and the command line: many inputs, in order, despite failures."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from foldlens.analysis.chain import WHOLE
from foldlens.base.progress import Progress, no_progress
from foldlens.batch.journal import Journal
from foldlens.batch.pools import Cluster, InProcess, Pending, Pool, Processes
from foldlens.batch.work import ItemResult, Settings, load_classifiers
from foldlens.classify.answer import takes_whole_chains
from foldlens.classify.models import BUILT_IN
from foldlens.inputs.items import Item, Preloaded, Preloader

_FEW_ITEMS = 8  # these are done before workers could have started
_POLL_SECONDS = 0.1
_CHUNKS_AHEAD = (
    40  # for each worker: how far the rest may run on while one slow file holds up output
)
_CHUNK_BYTES = 20_000_000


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
    notify: Callable[[str], None] = lambda message: None,
) -> Generator[tuple[Item, ItemResult], None, None]:
    """Each item with its outcome, in the order given. Closing the generator stops the workers.

    Results that an earlier run left in `journal` are used again, and `resumed` hears how many. The
    caller deletes it once the results are safe. `notify` hears of what is no input's fault, such as
    a dead worker.
    """
    own = [model for model in settings.models if Path(model).is_absolute()]
    for model, classifier in zip(own, load_classifiers(own), strict=True):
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
        waiting = [index for index in range(len(items)) if index not in recalled]
        pool = stack.enter_context(closing(_open_pool(workers, len(waiting), notify)))
        preloader = stack.enter_context(closing(Preloader([items[index] for index in waiting])))
        run = _Run(items, waiting, settings, pool, preloader, kept)
        for index, item in enumerate(items):
            while index not in recalled and index not in run.finished:
                progress(len(recalled) + run.done, len(items))
                run.advance()
            if kept and index in recalled:
                yield item, kept.read(recalled[index])
            else:
                yield item, run.finished.pop(index)
        progress(len(items), len(items))


def _open_pool(workers: Workers, count: int, notify: Callable[[str], None]) -> Pool:
    if workers.scheduler:
        return Cluster(workers.scheduler, notify)
    alone = workers.jobs == 1 or count <= (1 if workers.jobs else _FEW_ITEMS)
    return InProcess() if alone and not workers.isolated else Processes(workers.jobs, notify)


@dataclass(frozen=True)
class _Task:
    index: int
    key: bytes
    """Taken before the work, so that a file that changes meanwhile is not thought done."""
    preloaded: Preloaded
    suspect: bool = False
    """A worker died with this among its files."""


class _Run:
    """Keeps the pool busy, and gathers what it finishes."""

    def __init__(
        self,
        items: Sequence[Item],
        waiting: list[int],
        settings: Settings,
        pool: Pool,
        preloader: Preloader,
        journal: Journal | None,
    ) -> None:
        self._items, self._waiting, self._settings = items, deque(waiting), settings
        self._pool, self._preloader, self._journal = pool, preloader, journal
        self._suspects: deque[_Task] = deque()
        self._running: dict[Pending, list[_Task]] = {}
        self.finished: dict[int, ItemResult] = {}
        self.done = 0

    def advance(self) -> None:
        self._fill()
        for future in wait(self._running, _POLL_SECONDS, FIRST_COMPLETED).done:
            tasks = self._running.pop(future)
            if not self._pool.died(future):
                self._finish(tasks, future.result())
            elif tasks[0].suspect:
                file = self._items[tasks[0].index].file
                problem = f"{file} could not be analysed: its worker died, perhaps short of memory."
                self._finish(tasks, [ItemResult(problems=[problem])])
            else:
                self._suspects += (replace(task, suspect=True) for task in tasks)

    def _fill(self) -> None:
        capacity = self._pool.capacity()
        while len(self._running) < capacity and (tasks := self._next_tasks(capacity)):
            chunk = [(self._items[task.index], task.preloaded) for task in tasks]
            self._running[self._pool.submit(chunk, self._settings)] = tasks

    def _next_tasks(self, capacity: int) -> list[_Task]:
        if self._suspects:
            return [self._suspects.popleft()]
        largest = self._pool.largest_chunk
        if len(self.finished) > _CHUNKS_AHEAD * capacity * largest:
            return []
        # Chunks start small so that rows show at once, and end small so that workers end together.
        size = max(1, min(largest, self.done // capacity, len(self._waiting) // (4 * capacity)))
        tasks: list[_Task] = []
        load = 0
        while self._waiting and len(tasks) < size and load < _CHUNK_BYTES:
            item = self._items[index := self._waiting.popleft()]
            key = self._journal.key(item) if self._journal else b""
            tasks.append(_Task(index, key, self._preloader.load(item)))
            load += sum(map(len, tasks[-1].preloaded.values()))
        return tasks

    def _finish(self, tasks: list[_Task], outcomes: list[ItemResult]) -> None:
        if self._journal:
            self._journal.add(zip((task.key for task in tasks), outcomes, strict=True))
        self.finished.update(zip((task.index for task in tasks), outcomes, strict=True))
        self.done += len(tasks)
