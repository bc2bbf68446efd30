"""Choosing a model's terms."""
