"""The retail and airline tools of tau-bench, declared with groundcall's public API and replayed."""
