"""Plots of a fit, its tests and its residuals."""
