"""The fit worked by hand, step by step."""
