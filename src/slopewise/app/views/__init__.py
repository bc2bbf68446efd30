"""The page as HTML. Each view is a plain function of a `Screen`."""
