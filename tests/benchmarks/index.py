"""Times whole commands on a home folder of traces, beside other tools in the same run.

    python -m tests.benchmarks.index TRACE_HOME [--agentsview SCRIPT VENV] [--cc-search PROGRAM] [--commands]

SCRIPT times agentsview on a home folder and prints JSON. TRACE_HOME is only read.
"""

import argparse
import asyncio
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

WHYDID = [str(Path(sys.executable).with_name("whydid"))]
RARE, COMMON = "quarantine", "test"
REMEMBERED = "flaky test that timed out in ci"


class Timing(NamedTuple):
    wall_s: float
    memory_mb: float  # the peak of all its processes together, with a page that they share counted in each
    unshared_mb: float  # the same with such a page counted once, where the system can tell


def timed(argv, environment, *, watch_memory=False):
    began, peak, unshared = time.perf_counter(), 0, 0
    process = psutil.Popen(
        argv, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    while watch_memory and process.poll() is None:
        with suppress(psutil.Error):
            sizes = [member.memory_full_info() for member in [process, *process.children(recursive=True)]]
            peak = max(peak, sum(size.rss for size in sizes))
            unshared = max(unshared, sum(getattr(size, "pss", size.rss) for size in sizes))
        time.sleep(0.05)
    errors = process.communicate()[1]
    if process.returncode:
        sys.exit(f"{argv} failed: {errors.decode()[-500:]}")
    return Timing(time.perf_counter() - began, peak / 1e6, unshared / 1e6)


def median_s(argv, environment, runs=5):
    return statistics.median(timed(argv, environment).wall_s for _ in range(runs))


def cold(environment, runs):
    """The median time, and the memory of one more run, since watching it costs time."""
    timings = []
    for run in range(runs + 1):
        shutil.rmtree(environment["WHYDID_HOME"], ignore_errors=True)
        timings.append(timed([*WHYDID, "sync"], environment, watch_memory=run == 0))
    return timings[0]._replace(wall_s=statistics.median(timing.wall_s for timing in timings[1:]))


def show(name, ours, theirs=None, unit="s"):
    beside = f"{theirs:9.3f} {unit:<2} {theirs / ours:5.1f}x" if theirs else ""
    print(f"{name:<44}{ours:9.3f} {unit:<2} {beside}", flush=True)


def beside_agentsview(environment, script_and_venv, runs):
    peer = {}
    if script_and_venv:
        argv = ["bash", *script_and_venv, environment["HOME"], "--whole-results", "--rare", RARE, "--common", COMMON]
        peer = json.loads(subprocess.run(argv, stdout=subprocess.PIPE, check=True).stdout)
        print(f"{'':<44}{'whydid':>9}    {peer['peer'].split(' (')[0]}")

    def theirs(name, figure="wall_s"):
        return peer.get(name, {}).get(figure)

    first = cold(environment, runs)
    disk = sum(path.stat().st_size for path in Path(environment["WHYDID_HOME"]).glob("*.db*")) / 1e6
    show("Cold index", first.wall_s, theirs("cold_sync"))
    show("Memory, all processes", first.memory_mb, theirs("cold_sync", "peak_rss_mb"), "MB")
    show("Memory, shared pages once", first.unshared_mb, theirs("cold_sync", "peak_rss_mb"), "MB")
    show("Disk", disk, peer.get("index_mb"), "MB")
    show("No-change sync", median_s([*WHYDID, "sync"], environment), theirs("noop_sync"))
    for kind, word in (("rare", RARE), ("common", COMMON)):
        for flags in ([], ["--no-sync"]):
            ours = median_s([*WHYDID, "search", word, "--json", *flags], environment)
            show(f"Search everything, {kind} word {' '.join(flags)}", ours, theirs(f"search_{kind}_scan_all_content"))


def beside_cc_search(environment, program, scratch, runs):
    (home := scratch / "claude-only").mkdir()
    (home / ".claude").mkdir()
    (home / ".claude/projects").symlink_to(Path(environment["HOME"], ".claude/projects"))
    environment = environment | {"HOME": str(home), "WHYDID_HOME": str(scratch / "claude-store")}
    theirs = timed([program, "--reindex"], environment).wall_s
    show("Cold index, Claude Code files, and cc-search", cold(environment, runs).wall_s, theirs)


def ask(environment, *words):
    return json.loads(subprocess.run([*WHYDID, *words, "--json"], env=environment, capture_output=True).stdout)


def subjects(environment):
    """The longest of the latest tasks, its last call, and a file that it edited."""
    task = max(ask(environment, "tasks", "--limit", "500"), key=lambda task: task["calls"])
    call = ask(environment, "calls", "--task", task["id"], "--limit", "0")[-1]["ref"]
    return task, call, next((file["path"] for file in ask(environment, "task", "changes", task["id"])["files"]), call)


def every_command(environment):
    def time_command(*words):
        first = timed([*WHYDID, *words], environment).wall_s
        show(f"{' '.join(words)[:26]:<27}(first {first:.2f} s)", median_s([*WHYDID, *words], environment, 3))

    for words in [
        *(["findings"], ["stats"], ["lessons"], ["find", *REMEMBERED.split()], ["tasks", "--sort", "attention"]),
        *(["tasks", "--sort", "cost"], ["tasks"], ["runs"], ["calls"], ["calls", "--outcome", "timed_out"]),
        *(["stats", "--by", "day"], ["drift"], ["doctor"], ["prune", "--dry-run"], ["search", "q7"]),
    ]:
        time_command(*words)
    task, call, edited = subjects(environment)
    for words in [
        *(["brief", task["id"]], ["task", "show", task["id"]], ["task", "changes", task["id"]], ["why", call]),
        *(["why", edited], ["context", call], ["diff", task["runs"][0], task["runs"][0]]),
        ["export", task["id"], "--format", "html"],
    ]:
        time_command(*words)


async def every_mcp_tool(environment):
    import mcp

    task, call, _ = subjects(environment)
    asked = {"search": {"query": RARE}, "task": {"ref": task["id"]}, "brief": {"ref": task["id"]}}
    asked |= {"why": {"subject": call}, "context": {"call": call}, "find": {"words": REMEMBERED}, "lessons": {}}
    server = mcp.StdioServerParameters(command=WHYDID[0], args=["mcp", "--all-projects"], env=environment)
    async with mcp.Client(server) as client:
        for tool, arguments in asked.items():
            times = []
            for _ in range(4):
                began = time.perf_counter()
                assert not (await client.call_tool(tool, arguments)).is_error
                times.append(time.perf_counter() - began)
            show(f"MCP {tool:<23}(first {times[0]:.2f} s)", statistics.median(times[1:]))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("home", type=lambda path: Path(path).resolve())
    parser.add_argument("--agentsview", nargs=2, metavar=("SCRIPT", "VENV"))
    parser.add_argument("--cc-search", metavar="PROGRAM")
    parser.add_argument("--commands", action="store_true", help="also time the other commands, and MCP's tools")
    parser.add_argument("--runs", type=int, default=3, help="of the cold index")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        environment = {"HOME": str(options.home), "WHYDID_HOME": str(scratch / "store"), "PATH": os.defpath}
        beside_agentsview(environment, options.agentsview, options.runs)
        if options.commands:
            every_command(environment)
            asyncio.run(every_mcp_tool(environment))
        if options.cc_search:
            beside_cc_search(environment, options.cc_search, scratch, options.runs)


if __name__ == "__main__":
    main()
