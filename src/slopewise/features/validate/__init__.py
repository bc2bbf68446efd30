"""How well a model predicts rows that it did not see."""
