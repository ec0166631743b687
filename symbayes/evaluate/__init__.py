"""From a SymPy expression to proved digits."""
