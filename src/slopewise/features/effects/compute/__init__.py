"""What the model says of each variable: slopes, adjusted means and plain readings."""
