"""What `find` returns may have an `__iter__` that raises."""

from typing import Annotated

import pytest

from groundcall import Gate, Source, tool


class Refusing:
    def __iter__(self):
        raise TypeError("not iterable")


class Charge(Refusing):
    id = "ch_1"


@pytest.mark.parametrize(("found", "status"), [(Charge(), "ok"), (Refusing(), "failed")])
def test_it_is_a_record_only_if_it_has_an_id(found, status):
    @tool(effect="read")
    def show(charge: Annotated[str, Source("charge", find=lambda value: found, key=lambda record: "ch_1")]):
        return charge

    assert Gate([show]).call("show", {"charge": "ch_1"}).status == status
