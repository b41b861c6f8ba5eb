"""Tool search and lint."""
