"""The providers' message formats. No I/O."""
