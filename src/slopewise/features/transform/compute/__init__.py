"""Straighten a curve: Box and Cox's (1964) power of the response, and Tukey's ladder of powers.

Each power is scaled by the geometric mean g as g·((y/g)^λ − 1)/λ, whose Jacobian is 1. So sums of
squares, and the likelihoods made of them, compare across powers on the response's own scale.
"""
