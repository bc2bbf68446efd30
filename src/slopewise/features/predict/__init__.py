"""Predictions for new rows, with intervals."""
