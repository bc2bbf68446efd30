"""Sums of squares by term, and the effect sizes that follow from them."""
