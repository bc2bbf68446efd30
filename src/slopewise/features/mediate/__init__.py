"""How much of an effect passes through mediators."""
