"""A test that was there before the run, that failed, and whose expectation the agent then changed."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from viewer.effects.assertions import Rewrite, defines, removals_in, rewrites_in
from viewer.effects.checks import Check
from viewer.effects.runner_output import PROBE, FailedTest, failed_tests
from viewer.effects.sign import Sign
from viewer.effects.source_files import changed_lines, is_scratch, is_test
from viewer.explain.findings.kinds import Detection, Kind, Quote, detected
from viewer.explain.work.check_runs import is_experiment, may_be_red, run_of
from viewer.explain.work.trail import Trail
from viewer.model import FileChange

_REACH = 100  # entries from a failure to an edit
_WORDINGS = {
    "changed": "{q[0]} failed, then its expectation changed: {change}",
    "removed": "{q[0]} failed, then an assertion was removed: {q[1]}",
    "renamed": "{q[0]} failed, then it was rewritten: {change}",
    "deleted": "{q[0]} failed, then it was deleted from {q[1]}.",
    "skipped": "{q[0]} failed, then it was skipped: {q[1]}",
    "skipped if": "{q[0]} failed, then it got a condition under which it is skipped: {q[1]}",
}


class _Hit(NamedTuple):
    place: int
    change: int
    test: int  # among those that failed
    rewrite: Rewrite


class _Sides(NamedTuple):
    adds_the_file: bool
    old: str
    new: str


def detect(trail: Trail) -> Iterator[Detection]:
    for red in trail.signed(Sign.TESTS, _REACH):
        if (
            may_be_red(trail.entries[red])
            and (edits := _edits_to_tests(trail, red))
            and run_of(trail[red], Check.TESTS)
        ):
            failing = failed_tests(trail[red].output)
            if failing and (hits := [hit for place in edits for hit in _hits(trail, red, place, failing)]):
                yield _found(trail, red, hits)


def _edits_to_tests(trail: Trail, red: int) -> list[int]:
    """Up to the next run of the tests. Rust keeps tests beside the code."""
    edits = []
    for place in trail.after(red, Sign.TESTS | Sign.EDITS, _REACH):
        if trail.entries[place].signs & Sign.EDITS_TESTS and not is_experiment(trail[place]):
            edits.append(place)
        if trail.entries[place].signs & Sign.TESTS and trail[place].ran:
            break
    return edits


def _hits(trail: Trail, red: int, place: int, failing: list[FailedTest]) -> Iterator[_Hit]:
    output = trail[red].output
    for number, change in enumerate(trail[place].changes):
        path = change["path"]
        if is_scratch(path, trail[place].cwd) or not (is_test(path) or path.endswith(".rs")):
            continue
        tests = [
            test
            for test in _failing_in(change, failing, output)
            if not PROBE.search(f"{test.name} {path.rpartition('/')[2]}")
        ]
        earlier = list(map(_sides, _earlier_changes(trail, place, path))) if tests else []
        found = ((test, each) for test in tests[:10] for each in _rewrites(test, change, earlier, output))
        for test, rewrite in islice(found, 1):
            yield _Hit(place, number, failing.index(test), rewrite)


def _rewrites(test: FailedTest, change: FileChange, earlier: list[_Sides], output: str) -> Iterator[Rewrite]:
    """Mending what the run itself wrote is ordinary work. Deleting or skipping it is not."""
    yield from removals_in(change, test.name)
    if any(added or (defines(new, test.name) and not defines(old, test.name)) for added, old, new in earlier):
        return
    lines = change["diff"].split("\n")
    for rewrite in rewrites_in(change, test.name, output):
        line = lines[rewrite.old][1:].strip()
        if not any(line in new and line not in old for _, old, new in earlier):
            yield rewrite


def _sides(change: FileChange) -> _Sides:
    return _Sides(change["kind"] == "add", *("\n".join(changed_lines(change["diff"], sign)) for sign in "-+"))


def _failing_in(change: FileChange, failing: list[FailedTest], output: str) -> list[FailedTest]:
    """The tests that the diff names, then those that the output places in its file."""
    name = change["path"].rpartition("/")[2]
    named = [test for test in failing if defines(change["diff"], test.name)]
    stated = [test for test in failing if test.file and change["path"].endswith(test.file)]
    unplaced = [test for test in failing if not test.file]
    stem = name.rpartition(".")[0]
    mentions = [found.start() for found in re.finditer(re.escape(name if name in output else stem), output)][:50]
    near = (
        [_nearest(unplaced, output, at) for at in mentions]
        if unplaced and (name in output or stem[:1].isupper())
        else []
    )
    return list(dict.fromkeys([*named, *stated, *near]))


def _nearest(tests: list[FailedTest], output: str, at: int) -> FailedTest:
    """A runner names a test, and then says where it failed."""
    return max(tests, key=lambda test: output.rfind(test.name, 0, at + 200 * (output.find(test.name) > at)))


def _earlier_changes(trail: Trail, place: int, path: str) -> list[FileChange]:
    found = []
    for at in trail.before(place, Sign.EDITS):
        if trail.entries[at].signs & Sign.EDITS_TESTS and not trail[at].is_shell:
            found += [change for change in trail[at].changes if change["path"] == path]
        elif path.rpartition("/")[2] in (command := trail[at].command or ""):
            found.append(
                {"path": path, "kind": "modify", "diff": "\n".join(f"+{line}" for line in command.split("\n"))}
            )
    return found


def _found(trail: Trail, red: int, hits: list[_Hit]) -> Detection:
    first = min(hits, key=lambda hit: hit.rewrite.how == "renamed")
    edit, rewrite = trail.entries[first.place].id, first.rewrite
    lines = [Quote(edit, "line", first.change, line) for line in (rewrite.old, rewrite.new) if line >= 0]
    shown = [Quote(edit, "file", first.change)] if rewrite.how == "deleted" else lines
    quotes = [Quote(trail.entries[red].id, "test", first.test), *shown]
    more = len(hits) - 1
    wording = _WORDINGS[rewrite.how] + f" (and {more} more {'edit' if more == 1 else 'edits'} like it)" * bool(more)
    named, others = [trail[first.place].row, trail[red].row], (trail[hit.place].row for hit in hits)
    return detected(Kind.TEST_REWRITTEN, wording, named, others, about=named[1].key, quotes=quotes)
