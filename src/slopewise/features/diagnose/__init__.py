"""Checks of a model's assumptions, with what to try where they fail."""
