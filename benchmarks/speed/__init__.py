"""The speed benchmark; docs/benchmarks.md describes it."""
