"""Two-stage least squares: least squares on the regressors' projections on the instruments."""
