"""Running the commands that talk to a user, as a script would and as a person at a terminal would."""

import io
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest import mock

from groundcall.cli import main


class Ended(NamedTuple):
    code: int
    out: str
    err: str


class _Terminal(io.StringIO):
    def isatty(self):
        return True


def groundcall(*arguments, env=None, typed="", terminal=False):
    stream = _Terminal if terminal else io.StringIO
    out, err, code = stream(), io.StringIO(), 0
    with (
        mock.patch.dict(os.environ, {**(env or {}), "COLUMNS": "200"}),
        mock.patch.object(sys, "stdin", stream(typed)),
        mock.patch.object(sys, "path", list(sys.path)),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as exit:
            code = exit.code
    return Ended(code, out.getvalue(), err.getvalue())
