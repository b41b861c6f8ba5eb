"""Clients for hosted models, and the local model."""
