"""Least squares with absorbed effects: ordinary least squares on rows less their effects."""
