"""Cases run against models, and recordings run against a gate."""
