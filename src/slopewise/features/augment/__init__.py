"""Each row's fitted value, residual and influence."""
