"""Pearson, Spearman and partial correlation."""
