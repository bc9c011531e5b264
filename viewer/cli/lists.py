"""`tasks`, `runs` and `calls`."""

from itertools import islice

import click

from viewer import display
from viewer.brief.listing import SORTS, current_attention, sorted_tasks
from viewer.brief.reasons import short_reason
from viewer.cli import completion, output
from viewer.cli.common import limit_option, limited, reporting, scoped
from viewer.model import AllowedBy, Outcome, Status
from viewer.prices.costs import costs_of_runs, costs_of_tasks
from viewer.shapes import lists
from viewer.store.filters import Scope
from viewer.store.read import events, references
from viewer.store.read.projects import ProjectNames
from viewer.store.read.results import CheckState
from viewer.store.read.runs import list_runs
from viewer.store.read.tasks import load_tasks
from viewer.store.review.erased import dropped_note
from viewer.workspace import Workspace

_REASON_WIDTH = 25


@click.command()
@click.option("--status", "statuses", multiple=True, type=click.Choice([s.value for s in Status], case_sensitive=False))
@click.option("--branch", help="Only tasks on this branch; * is a wildcard.")
@click.option(
    "--sort",
    type=click.Choice(SORTS, case_sensitive=False),
    default=SORTS[0],
    help="By attention, what needs you comes first.",
)
@limit_option
@scoped
@reporting
def tasks(
    workspace: Workspace,
    statuses: tuple[Status, ...],
    branch: str | None,
    sort: str,
    scope: Scope,
    limit: int,
    as_json: bool,
) -> None:
    """List tasks, newest first, and why each needs you."""
    store = workspace.store
    if sort == "attention":  # it needs every task's brief, and a change to `[checks]` outdates them all
        from viewer.ingest.sync import examine

        with output.progress_line(lambda done, total: f"Examining tasks: {done / total:.0%}") as show:
            examine(workspace, sorted_tasks(store, scope, "newest", statuses, branch), show)
    found = load_tasks(store, limited(lambda most: sorted_tasks(store, scope, sort, statuses, branch)[:most], limit))
    if as_json:
        output.print_json_list(lists.tasks_json(store, found))
        return
    costs = costs_of_tasks(store, (task.id for task in found))
    attention = current_attention(store, [task.id for task in found])
    output.print_table(
        ("ID", "STATUS", "WHEN", "PROJECT", ">CALLS", ">COST", "TESTS", "NEEDS", "GOAL"),
        [
            (
                task.id,
                task.status,
                display.ago(task.last_at),
                task.project_name,
                task.calls,
                str(costs[task.id]),
                "" if attention[task.id].tests is CheckState.NONE else attention[task.id].tests,
                short_reason(attention[task.id], _REASON_WIDTH),
                task.goal,
            )
            for task in found
        ],
        empty="No tasks found. `whydid doctor` shows where whydid looks for traces.",
        spare=("CALLS", "COST", "TESTS", "PROJECT", "WHEN"),
    )


@click.command()
@click.option("--task", help="Only this task's runs.", shell_complete=completion.tasks)
@limit_option
@scoped
@reporting
def runs(workspace: Workspace, task: str | None, scope: Scope, limit: int, as_json: bool) -> None:
    """List runs, newest first. A sub-agent belongs to its parent's run."""
    store = workspace.store
    task = task and references.resolve_task(store, task)
    found = limited(lambda most: list_runs(store, scope, most, task=task), limit)
    if as_json:
        output.print_json_list(lists.runs_json(store, found))
        return
    costs, names = costs_of_runs(store, (run.id for run in found)), ProjectNames(store)
    output.print_table(
        ("RUN", "TASK", "WHEN", "AGENT", ">CALLS", ">TOKENS", ">COST", "PROJECT"),
        [
            (
                output.reference(run.trace_id),
                run.task,
                display.ago(run.last_at),
                run.agent or display.UNKNOWN,
                run.calls,
                display.compact(sum(run.tokens) if run.tokens else None),
                str(costs[run.id]),
                names[run.project],
            )
            for run in found
        ],
        empty="No runs found.",
        spare=("TOKENS", "COST"),
    )


@click.command()
@click.option("--run", help="Only this run's calls.", shell_complete=completion.runs)
@click.option("--task", help="Only this task's calls.", shell_complete=completion.tasks)
@click.option("--tool", help="Only calls to this tool.")
@click.option("--command", help="Only runs of this command that took a second or more, named as in `stats`.")
@click.option("--outcome", type=click.Choice([outcome.value for outcome in Outcome], case_sensitive=False))
@click.option("--writes", is_flag=True, help="Only calls that are known to write or destroy.")
@click.option("--allowed-by", type=click.Choice([how.value for how in AllowedBy], case_sensitive=False))
@click.option("--full", is_flag=True, help="Add results.")
@limit_option
@scoped
@reporting
def calls(
    workspace: Workspace,
    run: str | None,
    task: str | None,
    tool: str | None,
    command: str | None,
    outcome: str | None,
    writes: bool,
    allowed_by: str | None,
    full: bool,
    scope: Scope,
    limit: int,
    as_json: bool,
) -> None:
    """List tool calls, oldest first."""
    store = workspace.store
    where = events.calls_where(
        scope,
        task=task and references.resolve_task(store, task),
        run=references.resolve_run(store, run) if run else None,
        tool=tool,
        outcome=outcome,
    )

    def fetch(most: int | None) -> list[events.EventRow]:
        if not (writes or allowed_by or command):
            return list(events.select_events(store, where, limit=most))
        from viewer.explain.policy import filter_calls
        from viewer.metrics.spent import runs_of_command

        rows = runs_of_command(store, where, command) if command else events.select_events(store, where)
        if writes or allowed_by:
            rows = filter_calls(store, rows, only_writes=writes, allowed=AllowedBy(allowed_by) if allowed_by else None)
        return list(islice(rows, most))

    found = limited(fetch, limit)
    if as_json:
        output.print_json_list(lists.calls_json(store, found, full=full))
    elif full:
        for row, call in events.load_calls(store, found):
            output.heading(f"{row.ref}  {_outcome(row)}  {row.tool}  {row.summary or ''}")
            output.say((dropped_note(store, row.id) or display.as_text(call.result)) + "\n")
    else:
        output.print_table(
            ("CALL", "OUTCOME", ">TIME", "TOOL", "WHAT"),
            [
                (output.reference(row.ref), _outcome(row), display.duration(row.elapsed_ms), row.tool, row.summary)
                for row in found
            ],
            empty="No calls found.",
            spare=("TIME",),
        )


def _outcome(row: events.EventRow) -> str:
    return f"{display.OUTCOME_GLYPHS[row.outcome or 'unknown']} {row.outcome}" + (
        f" ({','.join(row.marks)})" if row.marks else ""
    )
