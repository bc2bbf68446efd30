"""Correlations, with tests and intervals."""
