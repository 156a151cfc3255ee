"""Models whose probabilities are formulas in a few named parameters."""
