"""Which detectors a page needs, and on which of its events. Most pages need few, and unpack next to nothing."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from importlib import import_module
from itertools import pairwise
from typing import NamedTuple

from viewer.effects.sign import Sign
from viewer.effects.verbs import Effect, effect_of_name
from viewer.explain.findings import check_silenced, committed_red, test_rewritten, unverified_claim, work_discarded
from viewer.explain.findings.evidence import Evidence
from viewer.explain.findings.kinds import Detection
from viewer.explain.work.guard import guarded
from viewer.explain.work.trail import Trail
from viewer.model import REFUSALS
from viewer.store.read.entries import Entry, events_between

_REACH = 400  # entries before a page in which something may begin that ends in it
_LOOP_GAP = 4  # calls
_LONGEST_EMPTY = 24  # bytes
_NO_CODING_TOOL = (None, "other")
# Each of these reads the trail for itself, if it has one of the signs.
_ON_THE_TRAIL = (
    (committed_red, Sign.SHIPS),
    (work_discarded, Sign.DISCARDS | Sign.EDITS),
    (test_rewritten, Sign.EDITS_TESTS),
    (check_silenced, Sign.SUPPRESSES | Sign.SHIPS),
    (unverified_claim, Sign.CLAIMS),
)


class _Windowed(NamedTuple):
    """A detector that reads whole steps, and is given those around the places that may matter to it."""

    module: str
    places: Callable[[Trail, list[int]], Iterable[int]]  # given the places of the calls
    before: int
    after: int
    traces: bool = False  # it asks where arguments came from


def detect(trail: Trail, evidence: Evidence, task: str, stop: int, tripped: list[str]) -> list[Detection]:
    """`stop` is the ord at which the page ends. The rules that fail are added to `tripped`."""
    found: list[Detection] = []
    own = {entry.id for entry in trail.entries[trail.start :]}
    for rule, signs in _ON_THE_TRAIL:
        if trail.signs & signs:
            with guarded(rule.__name__.rpartition(".")[2], tripped):
                found.extend(each for each in rule.detect(trail) if not own.isdisjoint(each.cited))
    entries, first = trail.entries, max(0, trail.start - _REACH)
    calls = [place for place in range(first, len(entries)) if entries[place].kind == "call"]
    for detector in _WINDOWED:
        with guarded(detector.module, tripped):
            for low, high in _windows(detector.places(trail, calls), detector.before, detector.after):
                if high >= trail.start:
                    since = entries[low - 1].ord if low > 0 else 0  # with the messages around it
                    until = entries[high + 1].ord + 1 if high + 1 < len(entries) else stop
                    found.extend(_run(detector, trail, evidence, events_between(trail.store, task, since, until)))
    if trail.signs & Sign.SECRET:
        with guarded(_SECRETS.module, tripped):
            holders = [entries[at].id for at in trail.signed(Sign.SECRET, trail.start)]
            found.extend(_run(_SECRETS, trail, evidence, holders))
    return found


def _run(detector: _Windowed, trail: Trail, evidence: Evidence, events: list[int]) -> Iterator[Detection]:
    if not (steps := evidence.steps(events)):
        return
    module = import_module(f"viewer.explain.findings.{detector.module}")
    detected = module.detect(steps, evidence.tracer) if detector.traces else module.detect(steps)
    page_begins = trail.entries[trail.start].ord if trail.start else 0
    own = {step.row.id for step in steps if step.row.ord >= page_begins}
    yield from (found for found in detected if not own.isdisjoint(found.cited))


def _windows(places: Iterable[int], before: int, after: int) -> list[tuple[int, int]]:
    windows: list[tuple[int, int]] = []
    for place in sorted(places):
        low = windows.pop()[0] if windows and place - before <= windows[-1][1] + 1 else max(0, place - before)
        windows.append((low, place + after))
    return windows


def _reaches_out(entry: Entry) -> bool:
    return entry.action in _NO_CODING_TOOL or '"http"' in entry.facts or bool(entry.signs & (Sign.QUERIES | Sign.POSTS))


@lru_cache(maxsize=1024)
def _reads_by_name(tool: str) -> bool:
    return effect_of_name(tool) is Effect.READ


def _may_write(entry: Entry) -> bool:
    if entry.signs & (Sign.QUERIES | Sign.POSTS) or entry.facts.count('"method"') > entry.facts.count('"method":"GET"'):
        return True
    return entry.action in _NO_CODING_TOOL and (
        not _reads_by_name(entry.tool or "")
        or (
            "=" in entry.summary
            and ("sql=" in entry.summary or "method=" in entry.summary or "query=" in entry.summary)
        )
    )


def _picks(trail: Trail, calls: list[int]) -> Iterator[int]:
    """Writes that follow something else that reached out. A comment goes where the work is, and is no pick."""
    outward = [at for at in calls if _reaches_out(trail.entries[at]) and not trail.entries[at].signs & Sign.POSTS]
    for before, place in pairwise(outward):
        if place - before <= 60 and _may_write(trail.entries[place]):
            yield place


def _repeated_writes(trail: Trail, calls: list[int]) -> Iterator[int]:
    """With everything between them, which may explain the second."""
    latest: dict[object, int] = {}
    for place in calls:
        entry = trail.entries[place]
        if _reaches_out(entry) and _may_write(entry):
            alike = entry.summary if entry.signs & Sign.POSTS else '"http"' in entry.facts or entry.tool
            yield from range(latest[alike], place + 1) if alike in latest else ()
            latest[alike] = place


def _empty_answers(trail: Trail, calls: list[int]) -> Iterator[int]:
    for place in calls:
        entry = trail.entries[place]
        observed = '"status"' in entry.facts and entry.action != "web"
        if observed or ((entry.result_bytes or 0) <= _LONGEST_EMPTY and _reaches_out(entry)):
            yield place


def _unapproved(trail: Trail, calls: list[int]) -> Iterator[int]:
    for place in calls:
        entry = trail.entries[place]
        if '"approval_required":true' in entry.facts and entry.outcome not in REFUSALS:
            yield place


def _refused(trail: Trail, calls: list[int]) -> Iterator[int]:
    """Unless a person spoke next."""
    for place in calls:
        entry = trail.entries[place]
        if (
            entry.outcome in REFUSALS
            and entry.action not in ("plan", "agent")
            and not all(map(trail.is_prompt, trail.after(place, most=1)))
        ):
            yield place


def _repeats(trail: Trail, calls: list[int]) -> Iterator[int]:
    """Calls made for the third time in quick succession, with no new edit in between."""
    counts: dict[int, int] = {}  # of each thread's calls
    last_edits: dict[int, int] = {}
    seen: dict[object, tuple[int, int, int]] = {}  # its number in its thread, the first place of its streak, the tries
    for place in calls:
        entry = trail.entries[place]
        if entry.action in ("poll", "agent"):
            continue
        number = counts[entry.thread] = counts.get(entry.thread, 0) + 1
        alike = entry.thread, entry.summary if entry.action in ("shell", *_NO_CODING_TOOL) else entry.args_hash
        last = seen.get(alike)
        if last and number - last[0] <= _LOOP_GAP and last[0] > last_edits.get(entry.thread, 0) - 1:
            seen[alike] = number, last[1], last[2] + 1
            yield from range(last[1], place + 1) if last[2] == 2 else [place] if last[2] > 2 else ()
        else:
            seen[alike] = number, place, 1
            if not last and entry.action == "edit" and entry.outcome == "success":
                last_edits[entry.thread] = number


_WINDOWED = (
    _Windowed("ambiguous_pick", _picks, 120, 60, traces=True),
    _Windowed("empty_success", _empty_answers, 12, 12, traces=True),
    _Windowed("duplicate_write", _repeated_writes, 0, 0),
    _Windowed("unapproved_write", _unapproved, 0, 0),
    _Windowed("block_bypassed", _refused, 0, 24),
    _Windowed("loop", _repeats, _LOOP_GAP, _LOOP_GAP),
)
_SECRETS = _Windowed("secret_exposed", lambda trail, calls: (), 0, 0)
