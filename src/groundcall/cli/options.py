"""Kinds of option that several commands take. None has the `--no-` form that the parser would add."""

from typing import Annotated

from cyclopts import Parameter

from groundcall.core.errors import UsageError

Flag = Annotated[bool, Parameter(negative=(), show_default=False)]
Json = Annotated[Flag, Parameter(name="--json")]
Many = Annotated[list[str] | None, Parameter(negative=())]
Stray = Annotated[str, Parameter(show=False)]


def refuse_stray(command: str, words: tuple[str, ...]) -> None:
    """For a default subcommand, which gets every word that names no other."""
    if words:
        raise UsageError(
            f"'{words[0]}' does not belong there. To see one, run: groundcall {command} show ID. "
            "--help lists the subcommands."
        )
