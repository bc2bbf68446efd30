"""The table that opens a paper: each column's mean, spread and shape, and each category's count."""
