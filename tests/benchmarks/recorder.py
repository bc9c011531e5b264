"""What recording costs a call, and what a hook costs an agent. Run with `python -m tests.benchmarks.recorder`."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import count, islice
from pathlib import Path

import viewer

CALLS = 2000
HOOKS = 30
NUMBERS = count()
SOURCE = Path(json.__file__).with_name("decoder.py").read_text(encoding="utf-8") * 2


def orders(many):
    return [{"id": f"ord_{n}", "customer": "Tailspin Toys", "total": 1200 + n, "status": "paid"} for n in range(many)]


RESULTS = {
    "200 B of text": SOURCE[:200],
    "2 KB of text": SOURCE[:2000],
    "2 KB of JSON": orders(30),
    "2 KB of JSON with a secret": [*orders(29), {"api_key": "Zq7xK2mW9" * 3}],
    "20 KB of text": SOURCE[:20_000],
}


def call_cost_us(result):
    """No two calls are equal, since a text that was found clean is not scanned again."""
    names = [f"Shop {number}" for number in islice(NUMBERS, CALLS)]
    results = {name: f"{name}\n{result}" if isinstance(result, str) else [*result, name] for name in names}
    look_up = viewer.tool(lambda customer, limit: results[customer])
    with viewer.record("Benchmark", agent="billing"):
        started = time.process_time()
        for name in names:
            look_up(name, 10)
        return (time.process_time() - started) / CALLS * 1e6


def hook_cost_ms():
    payload = {"session_id": "s", "cwd": os.getcwd(), "hook_event_name": "PreToolUse", "tool_use_id": "call_1"}
    payload |= {"tool_name": "Bash", "tool_input": {"command": SOURCE[:2000]}}
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "viewer", "hook", "codex"], input=json.dumps(payload).encode(), check=True)
    return (time.perf_counter() - started) * 1000


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["WHYDID_HOME"] = folder
        for name, result in RESULTS.items():
            print(f"{name:28} {min(call_cost_us(result) for _ in range(5)):6.0f} µs of CPU a call")
        print(f"{'a hook':28} {statistics.median(hook_cost_ms() for _ in range(HOOKS)):6.0f} ms, median wall time")
