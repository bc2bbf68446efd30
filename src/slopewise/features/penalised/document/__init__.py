"""The table of a penalised fit, and its steps worked by hand."""
