"""The numbers of each topic."""
