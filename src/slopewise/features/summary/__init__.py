"""The table of coefficients and the model's statistics."""
