"""Several results as one document, with numbered tables and figures."""
