"""The drawing of each kind of plot."""
