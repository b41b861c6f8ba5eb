"""`groundcall eval`."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table

from groundcall import evals
from groundcall.agent.agent import Agent
from groundcall.audit.summary import counted
from groundcall.cli.options import Flag, Json, Many
from groundcall.cli.targets import load_target, open_ledger
from groundcall.cli.terminal import brief_failures, err, one_line, out, print_json
from groundcall.core.errors import UsageError
from groundcall.evals import Estimate, Scores, Trial
from groundcall.ledger.records import RunStatus
from groundcall.models import resolve_model
from groundcall.models.local import LocalModel

_EXAMPLES = 10

_FIGURES = {
    "success": ("Success", "{:.0%}"),
    "tool_selection": ("Tool selection", "{:.0%}"),
    "arguments": ("Arguments", "{:.0%}"),
    "wrong_writes": ("Wrong writes let through", "{:.0%}"),
    "resolution_failure_rate": ("Resolution failure rate", "{:.0%}"),
    "unverified_share": ("Unverified share", "{:.0%}"),
    "input_tokens": ("Input tokens a case", "{:,.0f}"),
    "output_tokens": ("Output tokens a case", "{:,.0f}"),
    "seconds": ("Seconds a case", "{:,.2f}"),
}

evaluate = App(name="eval", help="Compare models on your cases.")


@evaluate.default
def compare(
    target: str,
    cases: Path,
    /,
    *,
    model: Many = None,
    against: Many = None,
    repeats: int = 1,
    concurrency: int = 4,
    deps: str | None = None,
    execute_writes: Flag = False,
    min_success: float = 100,
    all_failures: Annotated[Flag, Parameter(name="--all")] = False,
    as_json: Json = False,
) -> int:
    """Run your cases, and show the figures side by side. Reads really run, and writes do not.

    Args:
        target: Your Agent, such as app:agent.
        cases: A YAML or JSON file of cases.
        model: A model to run on, such as openai:gpt-4o. Repeat it to compare. By default, the agent's own.
        against: Another Agent to compare, such as one with a new prompt.
        repeats: How many times to run each case.
        concurrency: How many conversations run at once.
        deps: The object that tools and hooks get as ctx.deps, such as app:deps.
        execute_writes: Really run the functions of writes, in every repeat and for every model.
        min_success: Exit with 1 if any column's success is under this percentage.
        all_failures: List every failed case, and not only the first 10 of each column.
        as_json: Print JSON, with every trial.
    """
    if not 0 <= min_success <= 100 or 0 < min_success < 1:
        raise UsageError("--min-success is a percentage, such as 90.")
    agents = {name: _load_agent(name) for name in (target, *(against or ()))}
    read = evals.read_cases(cases, *agents.values())
    models = [resolve_model(name) for name in model or ()]
    given_deps = load_target(deps) if deps else None
    for chosen in models or [agent.model for agent in agents.values()]:
        if isinstance(chosen, LocalModel):
            chosen.start()  # Loading it is no part of the first case's time.
    total = len(read) * repeats * len(agents) * max(len(models), 1)
    columns, is_whole = _watching(
        total,
        lambda on_trial: evals.evaluate(
            agents,
            read,
            models=models,
            repeats=repeats,
            concurrency=concurrency,
            execute_writes=execute_writes,
            deps=given_deps,
            on_trial=on_trial,
        ),
    )
    if as_json:
        totals = {"cases": len(read), "repeats": repeats, "writes_executed": execute_writes}
        print_json({**totals, "complete": is_whole, "scores": [_as_json(s, columns[0]) for s in columns]})
    else:
        writes = "Writes were executed." if execute_writes else "No write was executed."
        heading = f"{counted(len(read), 'case')}, {counted(repeats, 'time')} each. {writes}"
        out.print(heading, style="bold", soft_wrap=True)
        _show(columns, None if all_failures else _EXAMPLES)
    return _exit_status(columns, total, min_success) if is_whole else 130


@evaluate.command
def export(
    *,
    ledger: str | None = None,
    conversation: str | None = None,
    status: RunStatus | None = None,
    limit: int = 100,
) -> None:
    """Print a ledger's conversations as a cases file.

    Args:
        ledger: Its path or URL. GROUNDCALL_LEDGER by default.
        conversation: Only this one.
        status: Only those with a run that ended so.
        limit: How many of the newest.
    """
    text = evals.export_cases(open_ledger(ledger), conversation=conversation, status=status, limit=limit)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8")  # It is read back as that, whatever the locale.
    sys.stdout.write(text)


def _load_agent(target: str) -> Agent:
    agent = load_target(target)
    if not isinstance(agent, Agent):
        raise UsageError(f"{target} is a {type(agent).__name__}. Name an Agent: Agent(model, tools=[...]).")
    return agent


def _watching(total: int, run: Callable[[Any], list[Scores]]) -> tuple[list[Scores], bool]:
    """The scores, and whether they are whole. Trials that were paid for outlive Ctrl-C."""
    so_far: dict[int, Scores] = {}
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as progress:
        task = progress.add_task("Trials", total=total)

        def on_trial(scores: Scores, _: Trial) -> None:
            so_far[id(scores)] = scores
            progress.advance(task)

        try:
            with brief_failures():
                return run(on_trial), True
        except KeyboardInterrupt:
            if not so_far:
                raise
    ended = sum(len(scores.trials) for scores in so_far.values())
    err.print(f"Interrupted. The figures are those of {ended:,} of {total:,} trials.", soft_wrap=True)
    return list(so_far.values()), False


def _exit_status(columns: Sequence[Scores], total: int, min_success: float) -> int:
    if unjudged := sum(scores.errors.total() for scores in columns):
        first = next(error for scores in columns for error in scores.errors)
        raise UsageError(f"{unjudged:,} of {total:,} trials could not be judged. {one_line(first)}")
    # In whole trials, as 29 of 100 is not 29% in floating point.
    return int(any(100 * sum(t.passed for t in s.trials) < min_success * len(s.trials) for s in columns))


def _as_json(scores: Scores, first: Scores) -> dict[str, Any]:
    return {
        "agent": scores.agent,
        "model": scores.model,
        **{name: getattr(scores, name) for name in _FIGURES},
        "success_over_first": None if scores is first else scores.success_over(first),
        "confusions": [
            {"expected": expected, "asked": asked, "trials": count}
            for (expected, asked), count in scores.confusions.most_common()
        ],
        "errors": [{"error": error, "trials": count} for error, count in scores.errors.most_common()],
        "trials": [_trial_as_json(trial) for trial in scores.trials],
    }


def _trial_as_json(trial: Trial) -> dict[str, Any]:
    return {
        "case": trial.case.name,
        "line": trial.case.line,
        "repeat": trial.repeat,
        "passed": trial.passed if trial.verdict else None,
        "problems": trial.verdict.problems if trial.verdict else [],
        "error": trial.error,
        "status": trial.runs[-1].status if trial.runs else None,
        "texts": [run.text for run in trial.runs],
        "calls": [{"tool": c.tool, "arguments": c.arguments, "status": c.status} for c in trial.calls],
        "input_tokens": trial.usage.input_tokens,
        "output_tokens": trial.usage.output_tokens,
        "seconds": trial.seconds,
    }


def _show(columns: Sequence[Scores], most: int | None) -> None:
    several_agents = len({scores.agent for scores in columns}) > 1
    names = [one_line(f"{s.agent} on {s.model}" if several_agents else s.model) for s in columns]
    labels = [f"#{number}" for number in range(1, len(columns) + 1)]
    table = Table("", *labels, box=None, pad_edge=False)
    for figure, (title, form) in _FIGURES.items():
        table.add_row(title, *(_cell(getattr(scores, figure), form) for scores in columns))
        if figure == "success" and len(columns) > 1:
            table.add_row(
                "  minus #1's", "", *(_cell(s.success_over(columns[0]), "{:+.0%}") for s in columns[1:])
            )
    if any(scores.errors for scores in columns):
        table.add_row("Not judged", *(f"{s.errors.total():,} of {len(s.trials):,}" for s in columns))
    if not out.is_terminal:
        table.width = out.measure(table, options=out.options.update(width=10_000)).maximum
    for label, name in zip(labels, names, strict=True):
        out.print(f"{label}  {name}", soft_wrap=True)
    out.print()
    out.print(table, crop=False)
    out.print("In brackets, 95% intervals over the cases.", style="dim")
    for label, name, scores in zip(labels, names, columns, strict=True):
        if details := list(_details(scores, most)):
            out.print(f"\n{label}  {name}", style="bold", soft_wrap=True)
        for line, style in details:
            out.print(f"  {one_line(line)}", style=style, soft_wrap=True)


def _cell(estimate: Estimate | None, form: str) -> str:
    if estimate is None:
        return "-"
    low, high = (form.format(end).removesuffix("%") for end in (estimate.low, estimate.high))
    return form.format(estimate.value) + (f" ({low} to {high})" if low != high else "")


def _details(scores: Scores, most: int | None) -> Iterator[tuple[str, str]]:
    for error, count in scores.errors.most_common(most):
        yield f"Not judged, {counted(count, 'trial')}: {error}", "yellow"
    for (expected, asked), count in scores.confusions.most_common(most):
        yield (
            f"Confused: {asked or 'no tool'} in place of {expected or 'no tool'}, {counted(count, 'time')}",
            "",
        )
    judged = Counter(trial.case.name for trial in scores.trials if trial.verdict)
    failed: dict[str, list[Trial]] = {}
    for trial in scores.trials:
        if trial.verdict and not trial.passed:
            failed.setdefault(trial.case.name, []).append(trial)
    for name, trials in list(failed.items())[:most]:
        times = f", {len(trials)} of {judged[name]} times" if judged[name] > 1 else ""
        yield f"Failed: {name} (line {trials[0].case.line}){times}", "red"
        problems = Counter(problem for t in trials if t.verdict for problem in t.verdict.problems)
        yield from ((f"  {problem}", "") for problem, _ in problems.most_common(most))
    if most and len(failed) > most:
        yield f"and {len(failed) - most:,} more: see --all or --json.", "dim"
