"""Functions that learn from the rows that are fitted: center(), scale() and the bases."""
