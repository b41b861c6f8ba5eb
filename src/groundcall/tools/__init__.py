"""Tool declarations and their hooks."""
