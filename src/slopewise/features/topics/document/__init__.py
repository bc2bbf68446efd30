"""The steps of each topic."""
