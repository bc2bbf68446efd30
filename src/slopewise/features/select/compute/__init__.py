"""The search among submodels."""
