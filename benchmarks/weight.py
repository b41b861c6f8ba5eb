"""The size of the base install, beside openai-agents, pydantic-ai and LangChain.

    python -m benchmarks.weight

Each goes into a new virtual environment with pip, at the locked versions and with what it needs to call
OpenAI. This needs a package index. Sizes are MiB on disk, as `du -sm` gives them, without pip itself.
"""

import argparse
import subprocess
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
INSTALLS = {
    "groundcall": [str(ROOT)],
    "openai-agents": ["openai-agents"],
    "pydantic-ai": ["pydantic-ai-slim[openai]"],
    "LangChain": ["langchain", "langchain-openai"],
}
BLOCK, MIB = 512, 2**20


def install(requirements, folder):
    """The entries that pip adds to site-packages in a new environment."""
    venv.create(folder, with_pip=True)
    (packages,) = folder.glob("lib/python*/site-packages")
    before = set(packages.iterdir())
    pip = [folder / "bin/python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "--constraint", ROOT / "requirements.lock", *requirements], check=True)
    return set(packages.iterdir()) - before


def size(entries, *, bytecode):
    paths = [path for entry in entries for path in [entry, *entry.rglob("*")]]
    counted = [path for path in paths if bytecode or "__pycache__" not in path.parts]
    return sum(path.lstat().st_blocks for path in counted) * BLOCK / MIB


def largest(entries):
    sizes = sorted(((size([entry], bytecode=False), entry.name) for entry in entries), reverse=True)
    return ", ".join(f"{name} {mib:.0f}" for mib, name in sizes[:4])


def main():
    argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter).parse_args()
    print(f"{'':<15}{'Packages':>9}{'Their files':>13}{'With bytecode':>15}  Largest", flush=True)
    for name, requirements in INSTALLS.items():
        with tempfile.TemporaryDirectory() as folder:
            entries = install(requirements, Path(folder))
            count = sum(entry.suffix == ".dist-info" for entry in entries)
            files, compiled = size(entries, bytecode=False), size(entries, bytecode=True)
            print(f"{name:<15}{count:>9}{files:>13.1f}{compiled:>15.1f}  {largest(entries)}", flush=True)


if __name__ == "__main__":
    main()
