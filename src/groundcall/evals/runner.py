"""Running every case on every agent and model."""

import asyncio
import itertools
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from groundcall.agent.agent import Agent
from groundcall.core.blocking import blocking
from groundcall.core.errors import ModelError, UsageError
from groundcall.evals import standins
from groundcall.evals.cases import Case
from groundcall.evals.scores import Scores
from groundcall.evals.verdicts import Trial, judge
from groundcall.ledger.records import Run
from groundcall.models import Model, resolve_model

MAX_CONCURRENCY = 256
_MOST_OUTAGES = 5
_GIVEN_UP = f"Not run, as the model gave no answer in {_MOST_OUTAGES} trials in a row."


@dataclass(slots=True)
class _Entrant:
    agent: Agent
    model: Model
    scores: Scores
    outages: int = 0
    """In a row. A wrong key would otherwise cost every case its retries."""


async def aevaluate(
    agents: Agent | Mapping[str, Agent],
    cases: Sequence[Case],
    *,
    models: Sequence[str | Model] = (),
    repeats: int = 1,
    concurrency: int = 4,
    execute_writes: bool = False,
    deps: Any = None,
    on_trial: Callable[[Scores, Trial], object] | None = None,
) -> list[Scores]:
    """The scores of each agent on each of `models`, or else on its own model.

    Every trial starts on an empty ledger in memory; the agent's own is never opened. Reads, lookups
    and rules really run. A write's function, `verify` and `reconcile` run only with `execute_writes`,
    and `on_pending` never does. `on_trial` is told of each trial as it ends.

    Each case is run `repeats` times, with `concurrency` trials at once. Tools get `deps` as `ctx.deps`.
    """
    if repeats < 1 or not 1 <= concurrency <= MAX_CONCURRENCY:
        raise UsageError(f"repeats is at least 1, and concurrency is from 1 to {MAX_CONCURRENCY}.")
    for name, count in Counter(case.name for case in cases).items():
        if count > 1:
            raise UsageError(f"Two cases are called '{name}'. Rename one.")
    resolved = [resolve_model(model) for model in ([models] if isinstance(models, str) else models)]
    entrants = [
        _Entrant(agent, model, Scores(name, model.name))
        for name, agent in (agents if isinstance(agents, Mapping) else {"agent": agents}).items()
        for model in resolved or [agent.model]
    ]

    async def work(waiting: Iterator[tuple[int, Case, _Entrant]]) -> None:
        for repeat, case, entrant in waiting:
            trial = await _try(entrant, case, repeat, execute_writes, deps)
            entrant.scores.trials.append(trial)
            if on_trial:
                on_trial(entrant.scores, trial)

    # Case by case, so that a slow minute, or an early end, falls on every entrant alike.
    waiting = ((n, *pair) for n in range(1, repeats + 1) for pair in itertools.product(cases, entrants))
    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(concurrency):
                group.create_task(work(waiting))
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    places = {case.name: place for place, case in enumerate(cases)}
    for entrant in entrants:
        entrant.scores.trials.sort(key=lambda trial: (places[trial.case.name], trial.repeat))
    return [entrant.scores for entrant in entrants]


evaluate = blocking(aevaluate)


async def _try(entrant: _Entrant, case: Case, repeat: int, execute_writes: bool, deps: Any) -> Trial:
    if entrant.outages >= _MOST_OUTAGES:
        return Trial(case, repeat, error=_GIVEN_UP)
    agent = standins.on_trial(entrant.agent, entrant.model, None if execute_writes else case.results)
    runs: list[Run] = []
    with closing(agent.ledger):
        await agent.ledger.aruns(limit=0)  # Creating its tables is no part of the trial's time.
        started = time.perf_counter()
        try:
            for message in case.user:
                conversation = runs[0].conversation if runs else None
                runs.append(await agent.arun(message, conversation=conversation, scope=case.scope, deps=deps))
        except ModelError as error:
            entrant.outages += 1
            runs += [error.run] if error.run else []
            return Trial(case, repeat, runs, error=f"The model gave no answer. {error}")
        except Exception as error:
            return Trial(case, repeat, runs, error=f"The agent raised {type(error).__name__}: {error}")
        seconds = time.perf_counter() - started
    entrant.outages = 0
    for call in (call for run in runs for call in run.calls if call.error and not call.started_at):
        cause = f"A lookup or a rule of {call.tool} raised {call.error}. Does it need a scope or deps?"
        return Trial(case, repeat, runs, seconds, error=cause)
    return Trial(case, repeat, runs, seconds, judge(case, runs))
