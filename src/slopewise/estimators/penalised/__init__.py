"""Ridge, the lasso and the elastic net. They have no standard errors, so are no `Estimate`."""
