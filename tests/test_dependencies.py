"""pyproject.toml names what the source imports, in the base install or in the right extra, and no more."""

import ast
import sys
import tomllib
from collections import defaultdict
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "src" / "groundcall"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]

# Where a package is not called what its module is.
PACKAGES = {
    "Stemmer": "pystemmer",
    "agents": "openai-agents",
    "dotenv": "python-dotenv",
    "griffe": "griffelib",
    "opentelemetry": "opentelemetry-api",
    "pydantic_ai": "pydantic-ai-slim",
    "ruamel": "ruamel-yaml",
}
# The files that may import an extra's packages, by how their paths start.
USERS = {
    "console": ("console/", "watch/prometheus.py"),
    "langchain": ("integrations/langchain",),
    "local": ("models/local/",),
    "mcp": ("integrations/mcp/", "cli/mcp.py"),
    "openai-agents": ("integrations/openai_agents",),
    "postgres": (
        "ledger/postgres",
        "ledger/fibers.py",
    ),
    "pydantic-ai": ("integrations/pydantic_ai", "models/bridge", "wire/bridge.py"),
    "search": ("selection/cache.py", "selection/embeddings.py", "selection/meaning.py"),
}
NEEDED_WITHOUT_AN_IMPORT = {
    "tzdata": "zoneinfo and `groundcall ask` read its files",
    "python-multipart": "Starlette reads the console's forms with it",
}


def names(requirements):
    return {canonicalize_name(Requirement(text).name) for text in requirements}


def modules_imported_by(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


@pytest.fixture(scope="module")
def imported():
    """For each extra, and for "base", the packages that its files import, each with one such file."""
    found = defaultdict(dict)
    for path in SOURCE.rglob("*.py"):
        file = path.relative_to(SOURCE).as_posix()
        part = next((extra for extra, starts in USERS.items() if file.startswith(starts)), "base")
        for module in set(modules_imported_by(path)) - sys.stdlib_module_names - {"groundcall"}:
            found[part][PACKAGES.get(module) or canonicalize_name(module)] = file
    return found


@pytest.mark.parametrize("part", ["base", *USERS])
def test_what_is_imported_is_declared(imported, part):
    declared = names([*PROJECT["dependencies"], *EXTRAS.get(part, [])])
    assert {package: file for package, file in imported[part].items() if package not in declared} == {}


def test_the_base_install_has_only_what_the_base_needs(imported):
    assert names(PROJECT["dependencies"]) - imported["base"].keys() - NEEDED_WITHOUT_AN_IMPORT.keys() == set()


@pytest.mark.parametrize("extra", sorted(EXTRAS.keys() - {"all"}))
def test_an_extra_has_only_what_it_needs(imported, extra):
    # The extras for other providers are pydantic-ai with one of its own extras.
    used = imported[extra if extra in USERS else "pydantic-ai"]
    assert names(EXTRAS[extra]) - used.keys() - NEEDED_WITHOUT_AN_IMPORT.keys() == set()


def test_all_names_only_extras_that_exist():
    (everything,) = EXTRAS["all"]
    assert Requirement(everything).extras <= EXTRAS.keys()


def test_the_lock_has_a_version_that_fits_each_requirement():
    locked = defaultdict(list)
    for line in (ROOT / "requirements.lock").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            name, _, version = line.partition(" ;")[0].partition("==")
            locked[name].append(version)
    extras = [text for extra, texts in EXTRAS.items() if extra != "all" for text in texts]
    for wanted in map(Requirement, [*PROJECT["dependencies"], *extras]):
        assert list(wanted.specifier.filter(locked[canonicalize_name(wanted.name)])), wanted
