"""Whether the items of a scale agree with one another: Cronbach's α."""
