"""The API reference has every public name, and each has a docstring."""

import ast
import re

import griffe
import pytest
from ruamel.yaml import YAML

from tests.docs.pages import DOCS, PAGES, ROOT, code_of, text_of

PUBLIC_MODULES = [
    "groundcall",
    "groundcall.audit",
    "groundcall.console",
    "groundcall.evals",
    "groundcall.integrations.langchain",
    "groundcall.integrations.loop",
    "groundcall.integrations.mcp",
    "groundcall.integrations.openai_agents",
    "groundcall.integrations.pydantic_ai",
    "groundcall.models",
    "groundcall.models.local",
    "groundcall.selection",
    "groundcall.testing",
    "groundcall.watch",
]


@pytest.fixture(scope="module")
def package():
    """As the site reads it."""
    extensions = griffe.load_extensions(str(DOCS / "plugins" / "members.py"))
    return griffe.load("groundcall", search_paths=[ROOT / "src"], extensions=extensions).modules_collection


@pytest.fixture(scope="module")
def listed():
    """Each name in the reference, with its options."""
    entries = re.findall(r"^::: (\S+)\n((?: .*\n)*)", "\n".join(map(text_of, PAGES)), re.M)
    return {name: YAML(typ="safe").load(text)["options"] if text else {} for name, text in entries}


def test_every_exported_name_is_listed(package, listed):
    exported = {f"{module}.{name}" for module in PUBLIC_MODULES for name in package[module].exports}

    assert exported - listed.keys() == set()


def test_every_name_that_a_page_or_an_example_imports_is_listed(listed):
    programs = [*map(code_of, PAGES), *map(text_of, ROOT.glob("examples/**/*.py"))]
    imported = {
        f"{node.module}.{alias.name}"
        for program in programs
        for node in ast.walk(ast.parse(program))
        if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "groundcall"
        for alias in node.names
    }

    assert imported - listed.keys() == set()


def shown_methods(cls, options):
    hidden = [pattern.removeprefix("!") for pattern in options.get("filters", ["!^_"])]
    names = options.get("members", cls.members) or []
    kept = [cls[name] for name in names if not any(re.search(pattern, name) for pattern in hidden)]
    return [member for member in kept if member.is_function]


def test_every_listed_name_and_its_methods_have_a_docstring(package, listed):
    shown = [package[name] for name in listed]
    for name, options in listed.items():
        if package[name].is_class:
            shown += shown_methods(package[name], options)

    assert [each.path for each in shown if not each.docstring] == []


@pytest.mark.parametrize(
    ("owner", "name", "parameter"),
    [("Agent", "resume", "run_id"), ("Ledger", "approve", "by"), ("evals", "evaluate", "cases")],
)
def test_both_twins_have_the_signature_and_the_blocking_one_has_the_text(package, owner, name, parameter):
    plain, awaited = (package[f"groundcall.{owner}.{each}"] for each in (name, f"a{name}"))

    assert parameter in plain.parameters
    assert parameter in awaited.parameters
    assert ("async" in plain.labels, "async" in awaited.labels) == (False, True)
    assert awaited.docstring.value == f"The async form of `{name}`."
    assert len(plain.docstring.lines) > 1


def test_a_cached_property_is_shown_as_a_value_and_not_as_a_method(package):
    assert package["groundcall.Call.result"].is_attribute
