"""Kinds of option that several commands take, without the parser's `--no-` forms and empty defaults."""

from typing import Annotated

from cyclopts import Parameter

from groundcall.core.errors import UsageError

Flag = Annotated[bool, Parameter(negative=(), show_default=False)]
Json = Annotated[Flag, Parameter(name="--json")]
Many = Annotated[list[str] | None, Parameter(negative=())]
Reason = Annotated[str, Parameter(show_default=False)]
Stray = Annotated[str, Parameter(show=False)]


def refuse_stray(command: str, words: tuple[str, ...]) -> None:
    """For a default subcommand, which gets every word that names no other."""
    if words:
        raise UsageError(
            f"'{words[0]}' does not belong there. To see one, run: groundcall {command} show ID. "
            "--help lists the subcommands."
        )
