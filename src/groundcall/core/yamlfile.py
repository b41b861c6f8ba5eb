"""A YAML or JSON file that a person wrote: its values, and the line on which each stands.

ruamel.yaml parses it, follows its aliases and merges, and notes the lines. Only single values are read here,
so that each means what was typed.
"""

import difflib
import os
import re
from collections.abc import Collection, Iterable
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import RoundTripConstructor
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode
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


class _Scalar(str):
    """A name or a single value as it was typed, with its node."""

    node: Any


class _Mistake(Exception):
    def __init__(self, node: Any, cause: str) -> None:
        self.line, self.cause = node.start_mark.line + 1, cause


class _Constructor(RoundTripConstructor):
    """Builds lists and mappings that know their lines, and leaves every single value as text."""

    def construct_non_recursive_object(self, node: Any, tag: str | None = None) -> Any:
        if not str(node.tag).startswith(_STANDARD):
            raise _Mistake(node, f"YAML takes {node.tag} for a tag. Put the value in quotes.")
        if not isinstance(node, ScalarNode):
            kind = "map" if isinstance(node, MappingNode) else "seq"
            return super().construct_non_recursive_object(node, _STANDARD + kind)
        # JSON escapes an emoji as two halves, which YAML leaves apart.
        scalar = _Scalar(node.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
        scalar.node = node
        return scalar

    def check_mapping_key(self, node: Any, key_node: Any, mapping: Any, key: Any, value: Any) -> bool:
        if not isinstance(key, _Scalar):
            raise _Mistake(key_node, "A name is plain text. Put a value that starts with { or [ in quotes.")
        if key in mapping:  # ruamel.yaml's own message would quote both values, which may be secrets.
            first = mapping.lc.key(key)[0] + 1
            raise _Mistake(key_node, f"'{key[:50]}' is already set on line {first}. Keep one of the two.")
        return True


class YamlFile:
    """`root` is plain data. Where YAML would quietly read something else than was meant, this raises."""

    max_bytes = 1_000_000
    max_values = 100_000
    """Each use of an alias counts again, so that a few lines cannot fill the memory."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._lines: dict[Key, int] = {}
        self._written: dict[Key, str] = {}
        document = self._load()
        self.root: Any = None if document is None else self._plain(document, ())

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

    def _load(self) -> Any:
        try:
            with self.path.open("rb") as file:
                data = file.read(self.max_bytes + 1)
            if len(data) > self.max_bytes:
                raise UsageError(f"{self.path} is over {self.max_bytes:,} bytes. Is it the right file?")
            yaml = YAML(typ="safe", pure=True)
            root = yaml.compose(data)
            if root is None:
                return None
            self._refuse_if_too_large(root)
            return _Constructor(loader=yaml).construct_document(root)
        except _Mistake as mistake:
            raise UsageError(f"{self.path}, line {mistake.line}: {mistake.cause}") from None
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

    def _refuse_if_too_large(self, root: Any) -> None:
        """Before anything is built, since an alias can stand for a great deal, or for what it lies in."""
        level, room = [root], self.max_values
        for _ in range(MAX_DEPTH + 1):
            last, room = level[-1], room - len(level)
            if room < 0:
                break
            level = list(islice(chain.from_iterable(map(_children, level)), room + 1))
            if not level:
                return
        raise _Mistake(last, f"More than {MAX_DEPTH} levels or {self.max_values:,} values. Simplify it.")

    def _plain(self, value: Any, key: Key) -> Any:
        if isinstance(value, _Scalar):
            self._written[key] = text = self._text(value, key)
            return self.scalar(text, str(value.node.tag).removeprefix(_STANDARD), key)
        self._lines.setdefault(key, value.lc.line + 1)
        if isinstance(value, list):
            return [self._plain(item, (*key, place)) for place, item in enumerate(value)]
        names = [self._text(name, (*key, str(name))) for name in value]
        return {name: self._plain(value[name], (*key, name)) for name in names}

    def _text(self, scalar: _Scalar, key: Key) -> str:
        self._lines.setdefault(key, scalar.node.start_mark.line + 1)
        if not scalar.node.style:
            self._refuse_misreading(scalar.node, key)
        return str(scalar)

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


def _children(node: Any) -> Iterable[Any]:
    if isinstance(node, ScalarNode):
        return ()
    return chain.from_iterable(node.value) if isinstance(node, MappingNode) else iter(node.value)
