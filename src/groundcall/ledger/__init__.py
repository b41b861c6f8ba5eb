"""The durable record of conversations, runs and calls."""
