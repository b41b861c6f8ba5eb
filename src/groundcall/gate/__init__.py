"""The steps that every call takes."""
