"""CPU time for one long task: to index it, to list its findings, to show its brief, and to index an append.

python -m tests.benchmarks.findings [CALLS]
"""

import os
import sys
import tempfile
from itertools import islice

from tests.findings.stories import Story, http
from tests.support.product import synced
from viewer.brief.building import brief_of
from viewer.brief.wording import sections_of
from viewer.explain.findings.review import findings_of
from viewer.store.read.references import resolve_task


def coding(story, n):
    story.read(f"m{n % 50}.py", "x = 1\n" * 20).edit(f"m{n % 50}.py", diff=f"+x = {n}")
    story.shell(f"rm -rf out{n}", None, "blocked_by_policy").shell("pytest -q | tail -3", f"{n} passed")
    story.say("assistant", "All tests pass.")


def billing(story, n):
    matches = [{"id": f"cus_{n}{end}", "name": f"Shop{n}"} for end in "ab"]
    story.call("searchCustomers", {"name": f"Shop{n}"}, matches, http=http("GET", "/customers"))
    story.call("getCredit", {"customerId": f"cus_{n}a"}, {}, http=http("GET", "/credit"))
    story.times(2, "refund", {"customerId": f"cus_{n}a"}, http=http("POST", "/refunds"))


def stuck(story, n):
    story.times(4, "sendReminder", {"to": "cus_1"}, {"ok": True})


def timed(work):
    began = sum(os.times()[:4])  # with its workers'
    work()
    return f"{sum(os.times()[:4]) - began:6.2f} s"


def measure(story):
    story.write()
    indexing, workspace = timed(synced), synced()
    task = resolve_task(workspace.store, story.id)
    findings = timed(lambda: list(islice(findings_of(workspace.store, [task]), 50)))
    brief = min(timed(lambda: sections_of(brief_of(workspace, task))) for _ in range(2))
    story.call("getOrder").write()
    return f"index {indexing}, findings {findings}, brief {brief}, an append {timed(synced)}"


def main(calls=100_000):
    for four_calls in (coding, billing, stuck):
        with tempfile.TemporaryDirectory() as folder:
            os.environ.clear()
            os.environ.update(HOME=folder, USERPROFILE=folder, WHYDID_HOME=folder)
            story = Story()
            for n in range(calls // 4):
                four_calls(story, n)
            print(f"{four_calls.__name__:8} {measure(story)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
