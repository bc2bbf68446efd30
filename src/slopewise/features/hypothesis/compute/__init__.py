"""The numbers of a test: what was asked, and its Wald statistic."""
