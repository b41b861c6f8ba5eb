"""The command line in this process, so that its work is not lost in the time of starting Python."""

import contextlib
import io
from unittest import mock

from groundcall.cli import main


def groundcall(*arguments, typed=""):
    """What the command prints."""
    printed = io.StringIO()
    with (
        mock.patch("sys.stdin", io.StringIO(typed)),
        contextlib.redirect_stdout(printed),
        contextlib.redirect_stderr(printed),
    ):
        try:
            main([str(each) for each in arguments])
        except SystemExit as end:
            if end.code:
                raise RuntimeError(printed.getvalue()) from end
    return printed.getvalue()
