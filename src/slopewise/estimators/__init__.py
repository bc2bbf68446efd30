"""Each estimator, as a subclass of `inference.estimate.Estimate`. `choice.py` lists them."""
