"""The arithmetic of absorbed effects: sums by level, the cross-table, and its equations."""
