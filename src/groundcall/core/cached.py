"""`functools.cached_property` as it is from Python 3.12 on: with no lock.

In 3.11 each such property has one lock for all instances. A process that forks while another thread holds it
leaves a child that hangs at its first use of the property.
"""

import functools
import sys
from typing import TYPE_CHECKING

__all__ = ["cached_property"]

if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property
else:

    class cached_property(functools.cached_property):
        def __get__(self, instance: object, owner: type | None = None) -> object:
            if instance is None:
                return self
            return instance.__dict__.setdefault(self.attrname, self.func(instance))
