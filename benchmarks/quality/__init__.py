"""How good a model each optimizer finds in few trials; see docs/benchmarks.md."""
