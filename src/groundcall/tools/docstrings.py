"""A tool's description and its parameters', from a Google, NumPy or Sphinx docstring."""

import inspect
import re
from collections.abc import Callable
from typing import Any, Literal

_STYLES: dict[Literal["sphinx", "numpy", "google"], re.Pattern[str]] = {
    "sphinx": re.compile(r"^\s*:(param|returns?|raises?)\b", re.MULTILINE),
    "numpy": re.compile(r"^\s*\w[\w ]*\n\s*---+$", re.MULTILINE),
    "google": re.compile(r"^\s*(Args|Arguments|Params|Parameters|Returns|Raises):$", re.MULTILINE),
}


def describe(function: Callable[..., Any]) -> tuple[str, dict[str, str]]:
    text = inspect.getdoc(getattr(function, "func", function)) or ""
    style = next((style for style, mark in _STYLES.items() if mark.search(text)), None)
    if style is None:
        return text, {}
    import griffe

    # griffe wants a blank line before a section, which people often leave out.
    text = _STYLES["google"].sub(lambda heading: "\n\n" + heading[0].strip(), text)
    paragraphs, parameters = [], {}
    for section in griffe.parse(griffe.Docstring("\n" + text), style, warnings=False):
        if section.kind is griffe.DocstringSectionKind.text:
            paragraphs.append(section.value.strip())
        elif section.kind is griffe.DocstringSectionKind.admonition:
            paragraphs.append(f"{section.title}: {section.value.description}")
        elif section.kind is griffe.DocstringSectionKind.parameters:
            parameters.update({parameter.name: parameter.description for parameter in section.value})
    return "\n\n".join(filter(None, paragraphs)), parameters
