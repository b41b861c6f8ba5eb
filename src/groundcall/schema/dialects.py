"""What each provider's strict mode accepts."""

from typing import Literal

Provider = Literal["openai", "anthropic"]
