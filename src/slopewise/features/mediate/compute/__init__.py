"""The paths of a mediation model, and the bootstrap of its effects."""
