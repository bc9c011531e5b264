"""What the detectors that read whole steps have in common, so that none unpacks again what another has."""

from collections import ChainMap
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from viewer.store.connection import Store
from viewer.store.read.results import revision_of

if TYPE_CHECKING:
    from viewer.explain.findings.steps import Step
    from viewer.explain.provenance.tracer import Tracer

_MOST_PAGES = 20


class Evidence:
    """For the pages of one task. Most need none of it, so its modules are imported late."""

    def __init__(self, store: Store, task: str) -> None:
        self._store, self._task, self._revision = store, task, revision_of(store, task)
        self._pages = 0
        self._steps: ChainMap[int, Step | None] = ChainMap()  # those first loaded for this page, then for the last

    def for_next_page(self) -> "Evidence":
        """A new one if the task has changed meanwhile, and now and then so that the tracer lets go of what it read."""
        self._pages += 1
        if self._pages > _MOST_PAGES or revision_of(self._store, self._task) != self._revision:
            return Evidence(self._store, self._task)
        self._steps = ChainMap({}, self._steps.maps[0])
        return self

    def steps(self, events: Sequence[int]) -> "list[Step]":
        from viewer.explain.findings.steps import load_steps

        if new := [event for event in events if event not in self._steps]:
            self._steps.update(dict.fromkeys(new) | {step.row.id: step for step in load_steps(self._store, new)})
        return [step for event in events if (step := self._steps[event])]

    @cached_property
    def tracer(self) -> "Tracer":
        from viewer.explain.provenance.tracer import Tracer

        return Tracer(self._store)
