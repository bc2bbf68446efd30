"""The numbers that plots are drawn from."""
