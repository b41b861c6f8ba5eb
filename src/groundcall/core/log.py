"""The one logger. It alone gets the text of unexpected exceptions, which can hold anything."""

import logging

log = logging.getLogger("groundcall")
