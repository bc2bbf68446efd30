"""From text to values: what the cells of a column mean."""
