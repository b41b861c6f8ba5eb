"""JSON Schema to each strict dialect and back. No I/O."""
