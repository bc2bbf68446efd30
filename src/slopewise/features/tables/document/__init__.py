"""The tables, the labels in them, and the paragraph that reports them."""
