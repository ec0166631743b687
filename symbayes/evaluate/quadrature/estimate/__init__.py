"""The mpmath route: a second opinion on an integral or an infinite sum.

It uses no plan, disc or envelope, so it cannot repeat their mistakes. It searches for peaks and tails in
floats, and sums in mpmath. Its error is the difference between two runs with different splits.
"""
