"""Regression tables to publish, which `compare` and the thesis style of `summary` print."""
