"""Compare models, select their terms, and cross-validate them."""
