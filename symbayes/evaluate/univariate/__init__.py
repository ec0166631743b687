"""The global maximum of a function of one variable, and all its crossings of a level, with proofs.

A `Function` encloses its value, its slope and its curvature over any interval. `maximum` and `crossings`
divide its range until those enclosures settle every part, so nothing is missed, however narrow.
"""
