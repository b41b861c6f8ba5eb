"""Arguments that the operator writes, with `$value`, `$scope.KEY` or `$ARGUMENT` for what a call supplies."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from groundcall.core.errors import DeclarationError, ToolError
from groundcall.core.jsontext import JsonObject

_REFERENCE = re.compile(r"\$(scope\.[\w-]+|(?!scope$|ctx$)[A-Za-z_]\w*)")


class Template:
    """A reference is a whole value. It is never spliced into text, so it cannot change a query's meaning."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = dict(values)
        self.keys = list(values)
        found: list[str] = []
        _replace(self._values, found.append)
        self.scope_keys = [name.removeprefix("scope.") for name in found if name.startswith("scope.")]
        self.inputs = [name for name in found if not name.startswith("scope.")]

    def fill(self, inputs: Mapping[str, Any]) -> JsonObject:
        def value_of(name: str) -> Any:
            if not name.startswith("scope."):
                return inputs.get(name)
            # An upstream filter that is given nothing may match everyone's records.
            if (value := inputs["ctx"].scope.get(key := name.removeprefix("scope."))) is None:
                raise ToolError(f"This needs '{key}', which the caller's scope does not have.")
            return value

        return {name: _replace(value, value_of) for name, value in self._values.items()}


def _replace(value: Any, value_of: Callable[[str], Any]) -> Any:
    if isinstance(value, Mapping):
        return {name: _replace(member, value_of) for name, member in value.items()}
    if isinstance(value, list):
        return [_replace(member, value_of) for member in value]
    if not isinstance(value, str):
        return value
    if reference := _REFERENCE.fullmatch(value):
        return value_of(reference[1])
    if re.search(r"\$[A-Za-z_{]", value.replace("$$", "")):
        raise DeclarationError(
            f"'{value}' cannot be filled in. $value, $scope.KEY or $ARGUMENT must be the whole value. "
            "Write $$ for a dollar sign."
        )
    return value.replace("$$", "$")
