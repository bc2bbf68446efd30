"""A fit written up: findings, plots, tables, assumptions and derivation."""
