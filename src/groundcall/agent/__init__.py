"""The loop around the gate."""
