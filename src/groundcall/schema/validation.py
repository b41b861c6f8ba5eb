"""Local validation."""

from itertools import islice
from typing import Any

import jsonschema_rs


class Validator:
    def __init__(self, schema: Any, *, formats: bool = True) -> None:
        self._validator = jsonschema_rs.validator_for(schema, validate_formats=formats, offline=True)

    def accepts(self, value: Any) -> bool:
        return self._validator.is_valid(value)

    def problems(self, value: Any) -> list[str]:
        errors = islice(self._validator.iter_errors(value), 10)
        return [f"{'.'.join(map(str, e.instance_path))}: {e.message[:200]}" for e in errors]
