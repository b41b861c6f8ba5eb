"""Sources of truth, and where an identifier came from."""
