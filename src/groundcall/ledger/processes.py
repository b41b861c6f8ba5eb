"""Whether the process that holds a lock is alive, where this machine can tell."""

import functools
import os
import socket
from pathlib import Path


def this_process() -> str:
    return _process_name(os.getpid())


@functools.cache
def _process_name(pid: int) -> str:
    return f"{_machine()} {pid} {_started(pid)}"


@functools.cache
def _machine() -> str:
    """Process ids can be compared only within one boot and one container."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot}/{os.readlink('/proc/self/ns/pid')}"
    except OSError:
        return f"unknown/{socket.gethostname()}"


def _started(pid: int) -> str | None:
    """When a living process started, which tells it from a later one with the same id."""
    try:
        state, *fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None
    return None if state in "ZX" else fields[18]


def is_alive(process: str | None) -> bool | None:
    """None where that cannot be told, as for another machine; then only the lease speaks."""
    if process is None:
        return False
    machine, pid, started = process.rsplit(" ", 2)
    if machine != _machine() or machine.startswith("unknown/"):
        return None
    found = _started(int(pid))
    if found is None and _is_hidden(int(pid)):
        return None
    return found == started


def _is_hidden(pid: int) -> bool:
    """/proc can be mounted so that other users' processes do not show."""
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return False
