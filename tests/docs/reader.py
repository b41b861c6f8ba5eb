"""Does what a page tells its reader to do.

A `python` block that opens with `# NAME.py` is a file to save. In a `console` block, a line that starts
with `$ ` is a command, and the lines under it are all that it prints. Only ids and times may differ.
`CALL_ID` in a command is the call whose id was printed last.
"""

import os
import re
import shlex
import subprocess
import sys

from tests.docs.pages import blocks_of

PROGRAMS = {"python": [sys.executable], "groundcall": [sys.executable, "-m", "groundcall"]}
CALL_ID = re.compile(r"call_[0-9a-f]+")
VARYING = re.compile(rf"{CALL_ID.pattern}|\d{{4}}-\d\d-\d\d \d\d:\d\d:\d\d")


def save_files(page, folder):
    for code in blocks_of(page, "python"):
        name = re.match(r"# (\w+\.py)\n", code)
        assert name, f"A block of {page.name} does not name its file."
        (folder / name[1]).write_text(code, encoding="utf-8")


def run(command, folder, *, env=None, typed=""):
    """What the command prints, on both streams."""
    program, *arguments = shlex.split(command)
    ran = subprocess.run(
        [*PROGRAMS[program], *arguments],
        cwd=folder,
        env=os.environ | {"COLUMNS": "110", "PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1"} | (env or {}),
        input=typed,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    assert ran.returncode == 0, ran.stdout
    return "".join(f"{line.rstrip()}\n" for line in ran.stdout.splitlines())


def follow(page, folder):
    """Save the page's files, run its commands and compare what they print. Returns all that they printed."""
    save_files(page, folder)
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks_of(page, "console")), re.M)
    assert steps
    so_far = ""
    for command, shown in steps:
        ids = CALL_ID.findall(so_far)
        printed = run(command.replace("CALL_ID", ids[-1]) if ids else command, folder)
        assert VARYING.sub("*", printed) == VARYING.sub("*", shown), f"$ {command}\n{printed}"
        so_far += printed
    return so_far
