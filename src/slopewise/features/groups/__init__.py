"""One model fitted to each group of rows, or to each moving window."""
