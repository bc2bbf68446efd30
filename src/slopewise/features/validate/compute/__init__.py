"""The errors of predicting rows that a model did not see."""
