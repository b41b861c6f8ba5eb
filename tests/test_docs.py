"""The docs' examples run, their links lead somewhere, and their diagram is the table in the code."""

import os
import re
import subprocess
import sys

import pytest

from groundcall.core.states import MOVES
from tests.docs.pages import DOCS, PAGES, ROOT, code_of, text_of
from tests.support.providers import ProviderServer


def as_param(page):
    needs = re.match(r"<!-- heavy: (.*?) -->", text_of(page))
    return pytest.param(page, id=page.name, marks=[pytest.mark.heavy(needs[1])] if needs else [])


# These have tests of their own in tests/docs, which also check what comes of their code.
FOLLOWED = [DOCS / "tutorial.md", *DOCS.glob("recipes/*.md")]


@pytest.mark.parametrize("page", FOLLOWED, ids=lambda page: page.name)
def test_a_page_to_follow_has_a_test_of_its_own(page):
    tests = "".join(map(text_of, ROOT.glob("tests/*/test_*.py")))

    assert f'"{page.name}"' in tests


@pytest.mark.parametrize("page", [as_param(page) for page in PAGES if code_of(page) and page not in FOLLOWED])
def test_the_examples_of_a_page_run(page, tmp_path):
    script = tmp_path / "example.py"
    script.write_text(code_of(page), encoding="utf-8")

    with ProviderServer(lambda request: "Hello.") as server:
        ran = subprocess.run(
            [sys.executable, script],
            cwd=tmp_path,
            env=os.environ | server.env,
            capture_output=True,
            text=True,
        )

    assert ran.returncode == 0, ran.stderr
    assert server.refused == []


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```", "", text_of(page), flags=re.S | re.M)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"docs/([\w/-]+\.md)", text_of(ROOT / "README.md")))
    pages = [*DOCS.glob("*.md"), *DOCS.glob("recipes/*.md")]

    assert listed == {page.relative_to(DOCS).as_posix() for page in pages}


def test_the_diagram_is_the_table_of_moves():
    drawn = set(re.findall(r"(\w+) --> (\w+)", text_of(ROOT / "docs/architecture.md")))

    assert drawn == {(start, end) for start, ends in MOVES.items() for end in ends}
