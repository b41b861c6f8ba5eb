"""Findings from logs of tool calls."""
