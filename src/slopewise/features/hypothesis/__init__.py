"""Tests of hypotheses about the coefficients."""
