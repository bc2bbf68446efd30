"""Average slopes and adjusted means."""
