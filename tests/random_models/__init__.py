"""Whole random models, sent through every command and judged by the referee."""
