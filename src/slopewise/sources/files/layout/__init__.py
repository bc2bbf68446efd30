"""From cells to a table: its names, its first and last rows, and the rows that are no data."""
