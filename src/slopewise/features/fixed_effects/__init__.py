"""The estimates of the absorbed effects."""
