"""Fitted values for any rows, and how sure they are."""
