"""A second reading of a model, which shares only the parser with the engine.

It knows no rule and no sufficient statistic. It adds up the log densities of the model's lines in floats,
and integrates by brute force. Each answer is a ball whose radius is an estimated error, or else `NoRoute`.
"""
