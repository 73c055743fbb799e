"""The steps that can be undone in one document."""

from collections.abc import Mapping
from typing import NamedTuple

from foldlens.session import ChainEdits


class Step(NamedTuple):
    """One step may change several chains. Both mappings go by their keys."""

    name: str
    before: Mapping[str, ChainEdits]
    after: Mapping[str, ChainEdits]


class History:
    def __init__(self) -> None:
        self._done: list[Step] = []
        self._undone: list[Step] = []

    @property
    def undoable(self) -> str:
        """The name of the step that undo would take back, if there is one."""
        return self._done[-1].name if self._done else ""

    @property
    def redoable(self) -> str:
        return self._undone[-1].name if self._undone else ""

    def has_changed(self, key: str) -> bool:
        """Whether any step, done or undone, touches this chain."""
        return any(key in step.after for step in (*self._done, *self._undone))

    def push(self, step: Step) -> None:
        self._done.append(step)
        self._undone.clear()

    def undo(self) -> Mapping[str, ChainEdits]:
        """What the chains go back to."""
        self._undone.append(self._done.pop())
        return self._undone[-1].before

    def redo(self) -> Mapping[str, ChainEdits]:
        self._done.append(self._undone.pop())
        return self._done[-1].after
