"""A fit from sums, or from means, deviations and correlations, where there are no rows."""
