"""Run the demo or the tests in a fresh clone, with nothing installed but Python.

python3 run.py demo [OPTIONS]
python3 run.py test [PYTEST OPTIONS]
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
COMMANDS = {"demo": ["groundcall", "demo"], "test": ["pytest"]}


def install(command: str) -> None:
    import tomllib

    if not PYTHON.exists():
        venv.create(ROOT / ".venv", with_pip=True)
    if subprocess.run([PYTHON, "-m", "pip", "--version"], capture_output=True).returncode:
        subprocess.run([PYTHON, "-m", "ensurepip"], check=True, stdout=subprocess.DEVNULL)
    groups = tomllib.loads((ROOT / "pyproject.toml").read_text())["dependency-groups"]
    wanted = [".[local,console]"] if command == "demo" else [".[console,mcp,postgres]", *groups["test"]]
    print("Installing into .venv ...", flush=True)
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "--constraint", "requirements.lock", "--editable", *wanted], check=True, cwd=ROOT)


def main() -> int:
    command, *options = sys.argv[1:] or [""]
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("groundcall needs Python 3.11 or newer. Run this with one.")
    if command not in COMMANDS:
        sys.exit(__doc__)
    try:
        install(command)
    except subprocess.CalledProcessError:
        sys.exit("The installation failed, for the reason above.")
    return subprocess.run([PYTHON, "-m", *COMMANDS[command], *options], cwd=ROOT).returncode


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
