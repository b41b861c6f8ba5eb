"""LLM function calling that can be trusted with real side effects."""
