"""The dashboard's benchmark; docs/benchmarks.md describes it."""
