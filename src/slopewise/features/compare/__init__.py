"""Models side by side, with tests of the nested ones."""
