"""`groundcall ask`: a time zone assistant."""

import os

from groundcall.agent.agent import Agent
from groundcall.cli import dialogue, zones
from groundcall.cli.terminal import err
from groundcall.cli.views import row
from groundcall.core.errors import MissingExtraError, UsageError
from groundcall.ledger.ledger import Ledger
from groundcall.models import Model, resolve_model

OPENAI_MODEL = "openai:gpt-4o"


def ask(*question: str, model: str | None = None) -> int:
    """Ask what time it is somewhere. Exits with 1 if the question stays unanswered.

    Args:
        question: Such as "What time is it in Seville?". Without one, you are prompted.
        model: A model string. By default openai:gpt-4o if OPENAI_API_KEY is set, else local.
    """
    chosen = resolve_model(model) if model else _default_model()
    said = " ".join(question).strip() or dialogue.read("Question: ")
    if not said:
        raise UsageError('Ask a question, as in: groundcall ask "What time is it in Seville?"')
    row("model", chosen.name, console=err)
    agent = Agent(
        dialogue.ready(chosen),
        tools=[zones.get_current_time],
        instructions=zones.INSTRUCTIONS,
        ledger=Ledger(":memory:"),
        # After a zone that did not resolve, a time in the model's own words would be a guess.
        wording=lambda run: "\n".join(map(str, run.notices)),
    )
    run = dialogue.follow(agent.stream(said), calls_to=err)
    while run.status == "needs_input" and dialogue.at_terminal() and (said := dialogue.read("> ")):
        run = dialogue.follow(agent.stream(said, conversation=run.conversation), calls_to=err)
    if not run.calls:
        row("unchecked", "The model did not read the clock, so any time it names is a guess.", "yellow", err)
    return 0 if run.status == "completed" else 1


def _default_model() -> Model:
    try:
        return resolve_model(OPENAI_MODEL if os.environ.get("OPENAI_API_KEY", "").strip() else "local")
    except MissingExtraError as error:
        raise UsageError(f"Set OPENAI_API_KEY, here or in .env, or use the local model. {error}") from None
