"""A real model with no key, run on this machine by llama.cpp."""

from groundcall.models.local.model import DEFAULT, LocalModel

__all__ = ["DEFAULT", "LocalModel"]
