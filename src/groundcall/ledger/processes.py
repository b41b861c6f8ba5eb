"""Whether the process that holds a lock is alive, where this machine can tell."""

import functools
import os
import socket
from pathlib import Path


def this_process() -> str:
    return _process_name(os.getpid())


@functools.cache
def _process_name(pid: int) -> str:
    """Process ids can be compared only within one boot and one container."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        if os.readlink("/proc/self") == str(pid):
            # Machines that were cloned from one snapshot share a boot id.
            return f"{socket.gethostname()}/{boot}/{os.readlink('/proc/self/ns/pid')} {pid} {_started(pid)}"
    except OSError:
        pass
    return f"{socket.gethostname()} {pid} unknown"


def _started(pid: int) -> str | None:
    """When a living process started, which tells it from a later one with the same id."""
    state, *fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].decode().split()
    return None if state in "ZX" else fields[18]


def is_alive(process: str | None) -> bool | None:
    """None where that cannot be told, as for another machine; then only the lease speaks."""
    if process is None:
        return False
    machine, pid, started = process.rsplit(" ", 2)
    if started == "unknown" or machine != this_process().rsplit(" ", 2)[0]:
        return None
    try:
        return _started(int(pid)) == started
    except OSError:
        # /proc can hide other users' processes, and cannot be read by one that is out of files.
        return None if _exists(int(pid)) else False


def _exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True
