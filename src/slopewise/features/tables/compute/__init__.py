"""Which rows a table has, and which claims its numbers support."""
