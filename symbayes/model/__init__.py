"""From a syntax tree to checked hypotheses: priors and likelihoods as SymPy expressions."""
