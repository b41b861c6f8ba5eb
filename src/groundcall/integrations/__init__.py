"""The gate inside other frameworks and protocols."""
