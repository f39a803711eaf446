"""Measures the search with trade-offs, limits, earlier studies and a clock."""
