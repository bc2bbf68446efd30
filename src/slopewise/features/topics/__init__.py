"""Topics of a regression course, each worked by hand on a fit: `explain(topic=...)`."""
