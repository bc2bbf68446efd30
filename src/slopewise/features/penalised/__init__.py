"""Ridge, the lasso and the elastic net, as users see them."""
