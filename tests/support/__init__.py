"""Helpers for the Python tests: `from support.waiting import wait_until`."""
