"""Laplace's method: the evidence integral, expanded about the modes of its integrand."""
