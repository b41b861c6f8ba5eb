"""A YAML or JSON file that a person wrote: its values, and the line on which each stands."""

import difflib
import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode, SequenceNode
from ruamel.yaml.reader import ReaderError

from groundcall.core.errors import UsageError

Key = tuple[str | int, ...]

MAX_DEPTH = 30
NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?")

_STANDARD = "tag:yaml.org,2002:"
_CUT_BY_COMMENT = re.compile(r"[ \t]+(#[^\s#]+)")
_NO_BREAK_SPACE = re.compile("^-?\xa0|:\xa0|\xa0$")
_SWALLOWED_ITEM = re.compile(r"\n\s*- ")


def choices(name: str, known: Collection[str]) -> str:
    """What to say after a name that is not known."""
    close = difflib.get_close_matches(name, list(known), n=1)
    return f"Did you mean '{close[0]}'?" if close else f"There are: {', '.join(list(known)[:30]) or 'none'}."


class YamlFile:
    """`root` is plain data. Where YAML would quietly read something else than was meant, this raises."""

    max_bytes = 1_000_000
    max_values = 100_000
    """Each use of an alias counts again, so that a few lines cannot fill the memory."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._lines: dict[Key, int] = {}
        self._written: dict[Key, str] = {}
        self._count = 0
        node = self._compose()
        self.root: Any = None if node is None else self._value(node, ())

    def line(self, key: Key) -> int | None:
        """That of the value, or of the nearest one around it."""
        return next((self._lines[key[:n]] for n in range(len(key), 0, -1) if key[:n] in self._lines), None)

    def written(self, key: Key) -> str:
        """A single value as it is spelled in the file."""
        return self._written[key]

    def fault(self, key: Key, cause: object) -> UsageError:
        line, name = self.line(key), self.name_of(key)
        place = f"{self.path}, line {line}" if line else self.path
        return UsageError(f"{place} ({name}): {cause}" if name else f"{place}: {cause}")

    def name_of(self, key: Key) -> str:
        return ".".join(map(str, key))

    def scalar(self, text: str, kind: str, key: Key) -> Any:
        """Any other spelling stays text: the customer 007 is not the customer 7, and `no` is not false."""
        if kind in ("int", "float") and NUMBER.fullmatch(text):
            return float(text) if "." in text else int(text)
        if kind == "bool" and text.lower() in ("true", "false"):
            return text.lower() == "true"
        return None if kind == "null" else text

    def _compose(self) -> Any:
        try:
            with self.path.open("rb") as file:
                data = file.read(self.max_bytes + 1)
            if len(data) > self.max_bytes:
                raise UsageError(f"{self.path} is over {self.max_bytes:,} bytes. Is it the right file?")
            return YAML(typ="safe", pure=True).compose(data)
        except OSError as error:
            raise UsageError(f"{self.path} cannot be read: {error.strerror}. Check the path.") from None
        except ReaderError:
            raise UsageError(
                f"{self.path} is not UTF-8 text, or has a control character. Save it as UTF-8."
            ) from None
        except MarkedYAMLError as error:
            since = (
                f" ({error.context}, from line {error.context_mark.line + 1})" if error.context_mark else ""
            )
            raise UsageError(
                f"{self.path}, line {error.problem_mark.line + 1}: not valid YAML: {error.problem}{since}. "
                "Check the indentation, and use plain spaces, not tabs or no-break spaces. "
                "Put a value that has \\, *, { or a colon in single quotes."
            ) from None
        except RecursionError:
            raise UsageError(f"{self.path} is nested more than {MAX_DEPTH} deep. Flatten it.") from None

    def _value(self, node: Any, key: Key) -> Any:
        self._spend(key, len(key))
        self._lines.setdefault(key, node.start_mark.line + 1)
        if not str(node.tag).startswith(_STANDARD):
            raise self.fault(key, f"YAML takes {node.tag} for a tag. Put the value in quotes.")
        if isinstance(node, SequenceNode):
            return [self._value(item, (*key, n)) for n, item in enumerate(node.value)]
        if isinstance(node, MappingNode):
            entries = self._entries(node, key, len(key))
            self._lines |= {(*key, name): line for name, (line, _) in entries.items()}
            return {name: self._value(member, (*key, name)) for name, (_, member) in entries.items()}
        if not node.style:
            self._refuse_misreading(node, key)
        self._written[key] = text = _text(node)
        return self.scalar(text, str(node.tag).removeprefix(_STANDARD), key)

    def _spend(self, key: Key, depth: int) -> None:
        self._count += 1
        if depth > MAX_DEPTH or self._count > self.max_values:
            cause = f"More than {MAX_DEPTH} levels or {self.max_values:,} values. Simplify it."
            raise self.fault(key[:2], cause)

    def _entries(self, node: Any, key: Key, depth: int) -> dict[str, tuple[int, Any]]:
        """Each name with its line and its node, after `<<` has merged others in."""
        own: dict[str, tuple[int, Any]] = {}
        for name, member in node.value:
            self._spend(key, depth)
            text, line = _text(name) if isinstance(name, ScalarNode) else "?", name.start_mark.line + 1
            if text in own or not isinstance(name, ScalarNode):
                self._lines[*key, text] = line
                cause = "A name is plain text. Put a value that starts with { or [ in quotes."
                if text in own:
                    cause = f"This is already set on line {own[text][0]}. Keep one of the two."
                raise self.fault((*key, text), cause)
            if not name.style:
                self._lines[*key, text] = line
                self._refuse_misreading(name, (*key, text))
            own[text] = line, member
        merged = own.pop("<<", (0, SequenceNode("", [])))[1]
        for other in merged.value if isinstance(merged, SequenceNode) else [merged]:
            if not isinstance(other, MappingNode):
                raise self.fault(key, "`<<` takes the alias of a mapping, as in `<<: *defaults`.")
            own = self._entries(other, key, depth + 1) | own
        return own

    def _refuse_misreading(self, node: Any, key: Key) -> None:
        source, start, end = node.end_mark.buffer, node.start_mark.pointer, node.end_mark.pointer
        if node.value and (cut := _CUT_BY_COMMENT.match(source, end)):
            cause = f"YAML drops {cut[1]} as a comment. Put the value in quotes, or a space after the #."
            raise self.fault(key, cause)
        if _SWALLOWED_ITEM.search(source, start, end):
            raise self.fault(key, "The item below is indented too far, so YAML joins it to this. Align them.")
        if _NO_BREAK_SPACE.search(node.value):
            raise self.fault(
                key, "YAML takes a no-break space for a letter. Type a plain space in its place."
            )
        if node.value[:1] in ("\u201c", "\u2018") and node.value[-1] in "\u201d\u2019":
            raise self.fault(key, "Curly quotes would be part of the value. Use straight ones.")


def _text(node: Any) -> str:
    """JSON escapes an emoji as two halves, which YAML leaves apart."""
    return str(node.value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
