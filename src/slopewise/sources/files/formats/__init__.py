"""From bytes to cells: a module for each format, and what they share."""
