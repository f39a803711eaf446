"""Replays learning curves through stopping rules; see docs/benchmarks.md."""
