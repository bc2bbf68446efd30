"""How much each row influences the fit."""
